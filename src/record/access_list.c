#include "record/access_list.h"

#include <sys/param.h>

#include "base/text.h"
#include "base/url.h"
#include "record/sweep.h"

/* Each leads to an index in the list, plus 1. */
struct pending {
	struct map failures;  /* From what was asked for. */
	struct map broken;    /* From an object and the last byte that a broken response owed. */
	struct map redirects; /* From the path that was pointed to, to the first of the chain. */
};

static void link_retry(struct access_list *list, struct map *map, const void *key, size_t key_bytes,
		       const struct access *access)
{
	size_t place = (size_t)map_get(map, key, key_bytes);
	struct access *earlier = place ? &list->items[place - 1] : NULL;
	if (!earlier || earlier->end_s > access->start_s)
		return;
	earlier->retry_s = fmin(earlier->retry_s, access->start_s);
	map_remove(map, key, key_bytes);
}

/* A failed request is tried again either as it was, or for just the bytes that did not come. */
static void link_attempt(struct access_list *list, struct pending *pending,
			 const struct access *access, bool kept)
{
	void *place = (void *)(list->count + 1);
	if (!access->failed && !pending->failures.count && !pending->broken.count)
		return;
	const char *method = text_or_empty(access->request->method);
	const char *range = text_or_empty(access->request->range);
	uint64_t key[] = { hash_bytes(method, strlen(method), 0), (uint64_t)access->object,
			   hash_bytes(range, strlen(range), 0) };
	link_retry(list, &pending->failures, key, sizeof key, access);
	if (access->failed && kept)
		map_put(&pending->failures, key, sizeof key)->value = place;
	if (access->kind != ACCESS_READ || (!access->failed && !pending->broken.count))
		return;
	int64_t rest[] = { access->object, access_asked(access).last };
	if (rest[1] == UNKNOWN)
		return;
	link_retry(list, &pending->broken, rest, sizeof rest, access);
	if (access->outcome == OUTCOME_CUT_SHORT && access->failed && kept)
		map_put(&pending->broken, rest, sizeof rest)->value = place;
}

/* A folder's index, or a page that only moved, keeps the name that was asked for. */
static bool is_page_for_data(const struct access *redirect, const struct access *reply)
{
	if (redirect->kind != ACCESS_READ || !access_got_web_page(reply))
		return false;
	scoped_free char *asked = xstrndup(redirect->name, strcspn(redirect->name, "?"));
	scoped_free char *given = xstrndup(reply->name, strcspn(reply->name, "?"));
	const char *name = strrchr(asked, '/');
	return name && !strstr(name, ".htm") && !strstr(url_path(given), name);
}

/* A log-in or rate-limit page at the end of redirects is a wrong reply for what they began with. */
static void follow_redirect(struct access_list *list, struct pending *pending,
			    struct access *access)
{
	const char *location = access->request->location;
	if (!access->name || (!pending->redirects.count && !location))
		return;
	const char *path = url_path(access->name);
	size_t place = (size_t)map_get(&pending->redirects, path, strcspn(path, "?"));
	if (access->outcome == OUTCOME_REDIRECTED && location) {
		scoped_free char *target = url_resolve(access->name, location);
		path = url_path(target);
		map_put(&pending->redirects, path, strcspn(path, "?"))->value =
			(void *)(place ? place : list->count + 1);
	} else if (place && is_page_for_data(&list->items[place - 1], access)) {
		const struct access *redirect = &list->items[place - 1];
		access->name = redirect->name;
		access->object = redirect->object;
		access->kind = ACCESS_READ;
		access->outcome = OUTCOME_WRONG;
		access->failed = true;
	}
}

struct sharing {
	struct access_list *list;
	double each_s; /* The share of an access that had been in flight from the start. */
	int64_t bytes; /* Of those in flight. */
};

static void share_stretch(void *user, double from_s, double to_s, int64_t depth)
{
	struct sharing *sharing = user;
	sharing->each_s += (to_s - from_s) / (double)depth;
}

static void end_share(void *user, size_t index)
{
	struct sharing *sharing = user;
	sharing->list->items[index].share_s += sharing->each_s;
	sharing->bytes -= sharing->list->items[index].bytes;
}

static void share_time(struct access_list *list)
{
	struct sharing sharing = { list };
	struct sweep sweep = { share_stretch, end_share, &sharing };
	double summed_s = 0;
	for (size_t i = 0; i < list->count; i++) {
		struct access *access = &list->items[i];
		bool first = !sweep_add(&sweep, access->start_s, access->end_s, i);
		access->alone =
			first && (i + 1 == list->count || access[1].start_s >= access->end_s);
		access->share_s = -sharing.each_s;
		sharing.bytes += access->bytes;
		list->peak_bytes = MAX(list->peak_bytes, sharing.bytes);
		summed_s += access->end_s - access->start_s;
	}
	sweep_finish(&sweep);
	list->in_flight_s = sweep.covered;
	list->concurrency = summed_s > 0 ? summed_s / sweep.covered : NAN;
}

void access_list_gather(struct access_list *list, const struct result *result,
			enum access_source sources)
{
	struct pending pending = { 0 };
	struct access_cursor cursor = { result, sources };
	struct access access;
	*list = (struct access_list){ 0 };
	while (access_next(&cursor, &access)) {
		bool kept = access_is_measured(&access, result);
		if (access.request && kept)
			follow_redirect(list, &pending, &access);
		if (access.request)
			link_attempt(list, &pending, &access, kept);
		if (!kept)
			continue;
		*array_push(list) = access;
		list->bytes_read += access.kind == ACCESS_WRITE ? 0 : access.bytes;
	}
	map_free(&pending.failures);
	map_free(&pending.broken);
	map_free(&pending.redirects);
	share_time(list);
}

void access_list_free(struct access_list *list)
{
	array_free(list);
}
