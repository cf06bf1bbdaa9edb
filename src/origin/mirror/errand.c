/*
 * An errand makes one fetch at a time, each for one of three purposes. To fill a gap, or to renew a
 * signature, it fetches quietly and then looks at the mirror afresh. Otherwise it relays the
 * client's own request, and hands the answer on as it stores it, so that a client may leave a huge
 * object after its first bytes, and a full disk does not fail the client.
 */
#include "origin/mirror/errand.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/stretch.h"
#include "base/text.h"
#include "base/url.h"
#include "mirror/journal.h"
#include "origin/mirror/held.h"
#include "origin/mirror/recording.h"
#include "origin/mirror/signatures.h"

#define BATCH_BYTES (512 << 10) /* Stored as one record, unless it is slow in coming. */
#define BATCH_NS (200 * NS_PER_MS)
#define WHOLE_MOST_BYTES (256 << 20)
#define FILL_MOST_BYTES (64 << 20) /* The client hears nothing while gaps are filled. */
#define MOST_FILLS 64
#define MOST_RENEWALS 10
#define LINGER_S 3 /* For a client that left at this point when it was recorded. */

enum purpose { RELAY, FILL, RENEW };

struct errand {
	struct mirror_source *source;
	struct errand_order order;
	struct question question;
	struct shortfall shortfall;
	int fills, renewals;
	struct event *linger;
	bool lingered;

	struct fetch *fetch;
	enum purpose purpose;
	char *signed_url; /* The fetch's, if its signature was a remembered one. */
	struct recording recording;
	bool has_taken_head, is_recorded;
	int64_t batch_ns, skip_bytes;
};

static enum flow give_up(struct errand *errand, enum problem problem)
{
	fetch_free(take(errand->fetch));
	if (errand->order.response->status)
		return FLOW_ENDED;
	response_start_problem(errand->order.response, problem);
	return FLOW_DONE;
}

static enum flow fail(struct errand *errand, const char *cause)
{
	journal_add(errand->source->journal_fd, JOURNAL_UNREACHABLE, "cannot fetch %s: %s",
		    errand->question.url, cause);
	return give_up(errand, PROBLEM_UPSTREAM);
}

static enum flow report_missing(struct errand *errand)
{
	const struct request *request = errand->order.request;
	const struct range *gap = &errand->shortfall.gap;
	const char *asked = request_range(request);
	scoped_free char *part =
		errand->shortfall.lacking_bytes
			? xasprintf("bytes %" PRId64 "-%" PRId64 " of ", gap->first, gap->last)
		: request_is_head(request) ? xstrdup("the HEAD of ")
		: asked			   ? xasprintf("bytes %.100s of ",
				       strchr(asked, '=') ? strchr(asked, '=') + 1 : asked)
					   : xstrdup("");
	journal_add(errand->source->journal_fd, JOURNAL_MISSING,
		    "the mirror lacks %s%s; run once without --offline to fetch what is missing",
		    part, errand->question.url);
	return give_up(errand, PROBLEM_NOT_MIRRORED);
}

static void ask_for_gap(const struct range *gap, struct query *query)
{
	char *line = xasprintf("Range: bytes=%" PRId64 "-%" PRId64, gap->first, gap->last);
	array_each(old, &query->headers)
		if (header_is_one_of(*old, WORDS("Range"))) {
			free(*old);
			*old = line;
			return;
		}
	strlist_adopt(&query->headers, line);
}

static enum flow start_fetch(struct errand *errand, enum purpose purpose)
{
	struct mirror_source *source = errand->source;
	scoped_query struct query query = { 0 };
	struct error err;
	if (source->offline)
		return report_missing(errand);
	if (!source->upstream &&
	    !(source->upstream = upstream_new(source->events, source->own_port, &err)))
		return fail(errand, err.message);
	question_remember_secrets(&errand->question);
	question_to_query(&errand->question, &query);
	if (purpose == FILL)
		ask_for_gap(&errand->shortfall.gap, &query);
	enum signing signing = signatures_apply(&source->signers, &query);
	errand->purpose = signing == SIGNING_RENEWAL ? RENEW : purpose;
	free(errand->signed_url);
	errand->signed_url = signing == SIGNING_NONE ? NULL : xstrdup(query.url);
	journal_add(source->journal_fd, JOURNAL_FETCHED, "%s", query.url);
	errand->fetch = fetch_start(source->upstream, &query, errand->order.wake);
	errand->has_taken_head = false;
	return FLOW_BLOCKED;
}

static enum flow act_on(struct errand *errand, enum held held)
{
	if (held == HELD_ALL || held == HELD_START)
		return FLOW_DONE;
	bool fills = held == HELD_SOME && errand->fills++ < MOST_FILLS &&
		     errand->shortfall.lacking_bytes <= FILL_MOST_BYTES &&
		     !question_may_have_signed_range(&errand->question);
	return start_fetch(errand, fills ? FILL : RELAY);
}

static enum flow look_again(struct errand *errand)
{
	fetch_free(take(errand->fetch));
	if (errand->order.response->status)
		return start_fetch(errand, RELAY);
	return act_on(errand,
		      held_answer(errand->source, &errand->question, errand->order.ignore_range,
				  errand->order.response, &errand->shortfall));
}

static bool is_refusal(const struct head *head)
{
	return head->status == 400 || head->status == 401 || head->status == 403;
}

static enum flow take_signature(struct errand *errand)
{
	const struct head *head = &errand->fetch->head;
	const char *location = header_find(&head->headers, "Location");
	scoped_free char *fresh = location ? url_resolve(errand->signed_url, location) : NULL;
	if (++errand->renewals < MOST_RENEWALS) {
		if (fresh && signatures_note_fresh(&errand->source->signers, fresh))
			return look_again(errand);
		if (is_refusal(head) && errand->renewals == 1) { /* It may be signed in its turn. */
			signatures_expire(&errand->source->signers, errand->signed_url);
			return look_again(errand);
		}
	}
	scoped_free char *cause = xasprintf(
		"%s no longer redirects to the stored address (status %d)%s", errand->signed_url,
		head->status, fresh ? "; run again to follow its new redirect" : "");
	if (fresh)
		recording_forget_redirect(errand->source, errand->signed_url);
	return fail(errand, cause);
}

static void start_relayed_response(struct errand *errand, const struct head *head)
{
	struct response *response = errand->order.response;
	response_start(response, head->status);
	array_each(line, &head->headers)
		if (!header_is_one_of(*line, WORDS("Date", "Server")))
			response_add_line(response, *line);
	response->promised_bytes = head->size_bytes;
}

/* The client has had the object's first bytes from the mirror, so these must be of the same one. */
static bool can_continue(struct errand *errand)
{
	const struct recording *recording = &errand->recording;
	errand->skip_bytes = errand->shortfall.gap.first - recording->first;
	return recording->is_object &&
	       head_same_version(&recording->head, &errand->shortfall.version) &&
	       errand->skip_bytes >= 0 &&
	       recording->end - errand->shortfall.gap.first ==
		       errand->order.response->promised_bytes;
}

static enum flow take_head(struct errand *errand)
{
	struct fetch *fetch = errand->fetch;
	struct head *head = &fetch->head;
	if (errand->purpose == RENEW)
		return take_signature(errand);
	if (errand->signed_url && is_refusal(head) && !errand->renewals) {
		signatures_expire(&errand->source->signers, errand->signed_url);
		return look_again(errand);
	}
	if (errand->purpose == FILL && head->status != 206) {
		errand->fills = MOST_FILLS;
		return look_again(errand);
	}
	bool is_head = request_is_head(errand->order.request),
	     is_whole = is_head || recording_needs_whole(head);
	if (is_whole) {
		fetch_resume(fetch, WHOLE_MOST_BYTES);
		if (!fetch->done && fetch->body.length >= WHOLE_MOST_BYTES)
			return fail(errand, "its length is not stated, and is over 256 MiB");
		if (!fetch->done || fetch->failure)
			return fetch->failure ? fail(errand, fetch->failure) : FLOW_BLOCKED;
		if (!is_head)
			head->size_bytes = (int64_t)fetch->body.length;
	}
	recording_start(&errand->recording, errand->source, &errand->question, head,
			is_whole ? &fetch->body : NULL);
	errand->has_taken_head = true;
	errand->is_recorded = is_whole;
	errand->batch_ns = clock_now_ns();
	if (errand->order.response->status)
		return can_continue(errand)
			       ? FLOW_DONE
			       : fail(errand,
				      "its server sent different data when the download was resumed");
	if (errand->purpose == RELAY)
		start_relayed_response(errand, head);
	return FLOW_DONE;
}

static enum flow take_body(struct errand *errand)
{
	struct fetch *fetch = errand->fetch;
	struct buffer *body = &fetch->body;
	fetch_resume(fetch, BATCH_BYTES);
	if (!body->length && fetch->done && errand->purpose == FILL && !fetch->failure) {
		if (!errand->recording.is_on || !errand->recording.is_object)
			errand->fills = MOST_FILLS;
		return look_again(errand);
	}
	if (!body->length)
		return fetch->done ? fail(errand, fetch->failure ?: "its answer was cut short")
				   : FLOW_BLOCKED;
	if (!fetch->done && body->length < BATCH_BYTES &&
	    clock_now_ns() - errand->batch_ns < BATCH_NS)
		return FLOW_BLOCKED;
	errand->batch_ns = clock_now_ns();
	if (!errand->is_recorded)
		recording_add(&errand->recording, body);
	int64_t skipped = MIN(errand->skip_bytes, (int64_t)body->length);
	errand->skip_bytes -= skipped;
	if (errand->purpose == RELAY)
		response_deliver(errand->order.response, body->data + skipped,
				 (int64_t)body->length - skipped);
	buffer_set_length(body, 0);
	return FLOW_DONE;
}

static void on_lingered(evutil_socket_t fd, short what, void *user)
{
	struct errand *errand = user;
	(void)fd, (void)what;
	errand->lingered = true;
	event_active(errand->order.wake, EV_TIMEOUT, 0);
}

static enum flow linger(struct errand *errand)
{
	if (errand->lingered)
		return start_fetch(errand, RELAY);
	if (!errand->linger) {
		errand->linger = evtimer_new(errand->source->events, on_lingered, errand);
		if (!errand->linger ||
		    evtimer_add(errand->linger, &(struct timeval){ LINGER_S }) < 0)
			return FLOW_ENDED;
	}
	return FLOW_BLOCKED;
}

enum flow errand_advance(struct errand *errand)
{
	const struct fetch *fetch = errand->fetch;
	if (!fetch)
		return linger(errand);
	if (errand->has_taken_head)
		return take_body(errand);
	if (fetch->has_head)
		return take_head(errand);
	return fetch->done ? fail(errand, fetch->failure) : FLOW_BLOCKED;
}

struct errand *errand_start(struct mirror_source *source, const struct errand_order *order)
{
	struct response *response = order->response;
	struct errand *errand = xmalloc(sizeof *errand);
	*errand = (struct errand){ .source = source, .order = *order };
	if (question_read(&errand->question, order->request, order->is_tls, order->port))
		look_again(errand);
	else
		response_start_problem(response, PROBLEM_MALFORMED);
	if (!response->status || (response->promised_bytes > 0 && !request_is_head(order->request)))
		return errand;
	errand_free(errand);
	return NULL;
}

void errand_free(struct errand *errand)
{
	if (!errand)
		return;
	if (errand->fetch && errand->has_taken_head && errand->purpose == RELAY && !errand->linger)
		recording_abandon(&errand->recording);
	if (errand->linger)
		event_free(errand->linger);
	fetch_free(errand->fetch);
	recording_free(&errand->recording);
	head_free(&errand->shortfall.version);
	question_free(&errand->question);
	free(errand->signed_url);
	free(errand);
}
