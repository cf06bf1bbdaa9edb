#include "insight/losses.h"

#include <sys/param.h>

#include "base/stretch.h"
#include "base/text.h"
#include "base/url.h"

#define LEAST_TIMEOUT_WAITS 4

bool is_credential_service(const char *url_or_peer)
{
	const char *scheme_end = strstr(text_or_empty(url_or_peer), "://");
	const char *host = scheme_end ? scheme_end + strlen("://") : text_or_empty(url_or_peer);
	return text_starts_with(host, "169.254.") || text_starts_with(host, "[fd00:ec2:") ||
	       text_starts_with(host, "metadata.google.internal");
}

static bool timed_out(const struct evidence *evidence, const struct access *access)
{
	double took_s = access->end_s - access->start_s - fmax(access->request->unread_s, 0);
	double due_s = fmax(evidence->typical_wait_s, 0);
	if (access->outcome != OUTCOME_UNANSWERED) {
		/* Without whole responses to compare, a slow one cannot be told from a stuck one.
		 */
		if (isnan(evidence->typical_pace))
			return false;
		due_s += evidence->typical_pace *
			 (double)MAX(access->request->content_length, access->bytes);
	}
	return took_s > SHORTEST_TIMEOUT_S && took_s > LEAST_TIMEOUT_WAITS * due_s;
}

static bool came_to_nothing(const struct evidence *evidence, const struct access *access)
{
	const struct request *request = access->request;
	if (access->outcome == OUTCOME_ABANDONED)
		return request->exact && access->kind == ACCESS_READ &&
		       !text_ends_with(text_or_empty(request->range), "-") &&
		       timed_out(evidence, access);
	if (!access->failed || !isnan(access->retry_s) || access_found_nothing(access))
		return false;
	if (access_is_unfinished(access) && request->http_status != 408 &&
	    !text_equal(request->ended_by, "server"))
		return (request->ended_by || access->kind == ACCESS_WRITE) &&
		       timed_out(evidence, access);
	/* These answer a question: does the condition hold, does it exist, is the method known? */
	return request->http_status != 412 &&
	       !(request->http_status == 409 && request->body_bytes_up <= 0) &&
	       !((request->http_status == 405 || request->http_status == 501) &&
		 (access->kind == ACCESS_HEAD || text_equal(request->method, "OPTIONS")));
}

/* Sorted extents make this a binary search; `reached` tells how far the earlier ones go. */
static bool was_read(const struct extents *extents, const struct access *access, int64_t from,
		     int64_t to)
{
	size_t low = 0, high = extents->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct extent *extent = &extents->items[middle];
		uint64_t object = (uint64_t)extent->access->object;
		if (object != (uint64_t)access->object ? object < (uint64_t)access->object
						       : extent->start <= from)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t i = low ? low - 1 : extents->count; i < extents->count && from < to; i++) {
		const struct extent *extent = &extents->items[i];
		if (extent->access->object != access->object || extent->start > from)
			break;
		from = MAX(from, MAX(extent->end, extent->reached));
		if (from == access_object_bytes(extent->access))
			return true;
	}
	return from >= to;
}

static bool rest_was_read(const struct evidence *evidence, const struct access *access)
{
	struct byte_range asked = access_asked(access);
	if (access->kind != ACCESS_READ || asked.first == UNKNOWN)
		return false;
	bool began_well = access->offset == asked.first && !access_got_web_page(access) &&
			  !access_is_encoded(access);
	if (access_got_web_page(access)) /* Its size is not the object's. */
		asked.last = access->request->range_end;
	int64_t from = asked.first + (began_well ? access->bytes : 0);
	int64_t to = asked.last == UNKNOWN ? INT64_MAX : asked.last + 1;
	return from < to && was_read(&evidence->request_extents, access, from, to);
}

/* The host is left out, since a mirror or a bucket's own region may have answered instead. */
struct question {
	uint64_t path, method, range;
};

/* Any answer about an object tells what a HEAD would have. */
static struct question question_of(const struct access *access, bool as_head)
{
	const char *path = url_path(access->name);
	return (struct question){ hash_bytes(path, strlen(path), 0),
				  as_head ? 0 : (uintptr_t)access->request->method,
				  as_head ? 0 : (uintptr_t)access->request->range };
}

static void note_answer(struct map *answers, const struct access *access, bool as_head)
{
	struct question question = question_of(access, as_head);
	const struct access **answer = map_get(answers, &question, sizeof question);
	if (answer)
		*answer = access;
}

void losses_gather(struct losses *losses, const struct evidence *evidence, bool wrong_replies)
{
	scoped_losses struct losses suspects = { 0 };
	array_each(access, &evidence->requests)
		if ((access->outcome == OUTCOME_WRONG) == wrong_replies && access->name &&
		    came_to_nothing(evidence, access) && !is_credential_service(access->name) &&
		    !rest_was_read(evidence, access))
			*array_push(&suspects) = access;
	if (!suspects.count)
		return;
	/* Suspects that asked the same question share a slot, which gets its last answer. */
	scoped_map struct map answers = { 0 };
	scoped_free const struct access **slots = xcalloc(suspects.count, sizeof *slots);
	scoped_free size_t *slot_of = xcalloc(suspects.count, sizeof *slot_of);
	for (size_t i = 0; i < suspects.count; i++) {
		struct question question =
			question_of(suspects.items[i], suspects.items[i]->kind == ACCESS_HEAD);
		struct map_entry *entry = map_put(&answers, &question, sizeof question);
		entry->value = entry->value ? entry->value : &slots[i];
		slot_of[i] = (size_t)((const struct access **)entry->value - slots);
	}
	array_each(access, &evidence->requests) {
		if (!access->name || access->failed || access->outcome == OUTCOME_REDIRECTED)
			continue;
		if (access->kind != ACCESS_WRITE)
			note_answer(&answers, access, true);
		if (access->kind != ACCESS_HEAD && access->outcome != OUTCOME_ABANDONED)
			note_answer(&answers, access, false);
	}
	for (size_t i = 0; i < suspects.count; i++) {
		const struct access *access = suspects.items[i], *answer = slots[slot_of[i]];
		/* An earlier write does not stand in for a later one. */
		if (!answer || (!access_is_probe(access) && access->kind != ACCESS_READ &&
				answer->end_s < access->start_s))
			*array_push(losses) = access;
	}
}

void losses_free(struct losses *losses)
{
	array_free(losses);
}
