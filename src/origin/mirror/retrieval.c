/*
 * A retrieval makes one fetch at a time, each for one of three purposes. To fill a gap, or to renew
 * a signature, it fetches quietly and then looks at the mirror afresh. Otherwise it relays the
 * client's own request, and hands the answer on as it stores it, so that a client may leave a huge
 * object after its first bytes, and a full disk does not fail the client.
 */
#include "origin/mirror/retrieval.h"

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

struct retrieval {
	struct mirror_source *source;
	struct retrieval_order order;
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

static enum flow give_up(struct retrieval *retrieval, enum problem problem)
{
	fetch_free(take(retrieval->fetch));
	if (retrieval->order.response->status)
		return FLOW_ENDED;
	response_start_problem(retrieval->order.response, problem);
	return FLOW_DONE;
}

static enum flow fail(struct retrieval *retrieval, const char *cause)
{
	journal_add(retrieval->source->journal_fd, JOURNAL_UNREACHABLE, "cannot fetch %s: %s",
		    retrieval->question.url, cause);
	return give_up(retrieval, PROBLEM_UPSTREAM);
}

static enum flow report_missing(struct retrieval *retrieval)
{
	const struct request *request = retrieval->order.request;
	const struct range *gap = &retrieval->shortfall.gap;
	const char *asked = request_range(request);
	scoped_free char *part =
		retrieval->shortfall.lacking_bytes
			? xasprintf("bytes %" PRId64 "-%" PRId64 " of ", gap->first, gap->last)
		: request_is_head(request) ? xstrdup("the HEAD of ")
		: asked			   ? xasprintf("bytes %.100s of ",
				       strchr(asked, '=') ? strchr(asked, '=') + 1 : asked)
					   : xstrdup("");
	journal_add(retrieval->source->journal_fd, JOURNAL_MISSING,
		    "the mirror lacks %s%s; run once without --offline to fetch what is missing",
		    part, retrieval->question.url);
	return give_up(retrieval, PROBLEM_NOT_MIRRORED);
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

static enum flow start_fetch(struct retrieval *retrieval, enum purpose purpose)
{
	struct mirror_source *source = retrieval->source;
	scoped_query struct query query = { 0 };
	struct error err;
	if (source->offline)
		return report_missing(retrieval);
	if (!source->upstream &&
	    !(source->upstream = upstream_new(source->events, source->own_port, &err)))
		return fail(retrieval, err.message);
	question_remember_secrets(&retrieval->question);
	question_to_query(&retrieval->question, &query);
	if (purpose == FILL)
		ask_for_gap(&retrieval->shortfall.gap, &query);
	enum signing signing = signatures_apply(&source->signers, &query);
	retrieval->purpose = signing == SIGNING_RENEWAL ? RENEW : purpose;
	free(retrieval->signed_url);
	retrieval->signed_url = signing == SIGNING_NONE ? NULL : xstrdup(query.url);
	journal_add(source->journal_fd, JOURNAL_FETCHED, "%s", query.url);
	retrieval->fetch = fetch_start(source->upstream, &query, retrieval->order.wake);
	retrieval->has_taken_head = false;
	return FLOW_BLOCKED;
}

static enum flow act_on(struct retrieval *retrieval, enum held held)
{
	if (held == HELD_ALL || held == HELD_START)
		return FLOW_DONE;
	bool fills = held == HELD_SOME && retrieval->fills++ < MOST_FILLS &&
		     retrieval->shortfall.lacking_bytes <= FILL_MOST_BYTES &&
		     !question_may_have_signed_range(&retrieval->question);
	return start_fetch(retrieval, fills ? FILL : RELAY);
}

static enum flow look_again(struct retrieval *retrieval)
{
	fetch_free(take(retrieval->fetch));
	if (retrieval->order.response->status)
		return start_fetch(retrieval, RELAY);
	return act_on(retrieval, held_answer(retrieval->source, &retrieval->question,
					     retrieval->order.ignore_range,
					     retrieval->order.response, &retrieval->shortfall));
}

static bool is_refusal(const struct head *head)
{
	return head->status == 400 || head->status == 401 || head->status == 403;
}

static enum flow take_signature(struct retrieval *retrieval)
{
	const struct head *head = &retrieval->fetch->head;
	const char *location = header_find(&head->headers, "Location");
	scoped_free char *fresh = location ? url_resolve(retrieval->signed_url, location) : NULL;
	if (++retrieval->renewals < MOST_RENEWALS) {
		if (fresh && signatures_note_fresh(&retrieval->source->signers, fresh))
			return look_again(retrieval);
		if (is_refusal(head) &&
		    retrieval->renewals == 1) { /* It may be signed in its turn. */
			signatures_expire(&retrieval->source->signers, retrieval->signed_url);
			return look_again(retrieval);
		}
	}
	scoped_free char *cause = xasprintf(
		"%s no longer redirects to the stored address (status %d)%s", retrieval->signed_url,
		head->status, fresh ? "; run again to follow its new redirect" : "");
	if (fresh)
		recording_forget_redirect(retrieval->source, retrieval->signed_url);
	return fail(retrieval, cause);
}

static void start_relayed_response(struct retrieval *retrieval, const struct head *head)
{
	struct response *response = retrieval->order.response;
	response_start(response, head->status);
	array_each(line, &head->headers)
		if (!header_is_one_of(*line, WORDS("Date", "Server")))
			response_add_line(response, *line);
	response->promised_bytes = head->size_bytes;
}

/* The client has had the object's first bytes from the mirror, so these must be of the same one. */
static bool can_continue(struct retrieval *retrieval)
{
	const struct recording *recording = &retrieval->recording;
	retrieval->skip_bytes = retrieval->shortfall.gap.first - recording->first;
	return recording->is_object &&
	       head_same_version(&recording->head, &retrieval->shortfall.version) &&
	       retrieval->skip_bytes >= 0 &&
	       recording->end - retrieval->shortfall.gap.first ==
		       retrieval->order.response->promised_bytes;
}

static enum flow take_head(struct retrieval *retrieval)
{
	struct fetch *fetch = retrieval->fetch;
	struct head *head = &fetch->head;
	if (retrieval->purpose == RENEW)
		return take_signature(retrieval);
	if (retrieval->signed_url && is_refusal(head) && !retrieval->renewals) {
		signatures_expire(&retrieval->source->signers, retrieval->signed_url);
		return look_again(retrieval);
	}
	if (retrieval->purpose == FILL && head->status != 206) {
		retrieval->fills = MOST_FILLS;
		return look_again(retrieval);
	}
	bool is_head = request_is_head(retrieval->order.request),
	     is_whole = is_head || recording_needs_whole(head);
	if (is_whole) {
		fetch_resume(fetch, WHOLE_MOST_BYTES);
		if (!fetch->done && fetch->body.length >= WHOLE_MOST_BYTES)
			return fail(retrieval, "its length is not stated, and is over 256 MiB");
		if (!fetch->done || fetch->failure)
			return fetch->failure ? fail(retrieval, fetch->failure) : FLOW_BLOCKED;
		if (!is_head)
			head->size_bytes = (int64_t)fetch->body.length;
	}
	recording_start(&retrieval->recording, retrieval->source, &retrieval->question, head,
			is_whole ? &fetch->body : NULL);
	retrieval->has_taken_head = true;
	retrieval->is_recorded = is_whole;
	retrieval->batch_ns = clock_now_ns();
	if (retrieval->order.response->status)
		return can_continue(retrieval)
			       ? FLOW_DONE
			       : fail(retrieval,
				      "its server sent different data when the download was resumed");
	if (retrieval->purpose == RELAY)
		start_relayed_response(retrieval, head);
	return FLOW_DONE;
}

static enum flow take_body(struct retrieval *retrieval)
{
	struct fetch *fetch = retrieval->fetch;
	struct buffer *body = &fetch->body;
	fetch_resume(fetch, BATCH_BYTES);
	if (!body->length && fetch->done && retrieval->purpose == FILL && !fetch->failure) {
		if (!retrieval->recording.is_on || !retrieval->recording.is_object)
			retrieval->fills = MOST_FILLS;
		return look_again(retrieval);
	}
	if (!body->length)
		return fetch->done ? fail(retrieval, fetch->failure ?: "its answer was cut short")
				   : FLOW_BLOCKED;
	if (!fetch->done && body->length < BATCH_BYTES &&
	    clock_now_ns() - retrieval->batch_ns < BATCH_NS)
		return FLOW_BLOCKED;
	retrieval->batch_ns = clock_now_ns();
	if (!retrieval->is_recorded)
		recording_add(&retrieval->recording, body);
	int64_t skipped = MIN(retrieval->skip_bytes, (int64_t)body->length);
	retrieval->skip_bytes -= skipped;
	if (retrieval->purpose == RELAY)
		response_deliver(retrieval->order.response, body->data + skipped,
				 (int64_t)body->length - skipped);
	buffer_set_length(body, 0);
	return FLOW_DONE;
}

static void on_lingered(evutil_socket_t fd, short what, void *user)
{
	struct retrieval *retrieval = user;
	(void)fd, (void)what;
	retrieval->lingered = true;
	event_active(retrieval->order.wake, EV_TIMEOUT, 0);
}

static enum flow linger(struct retrieval *retrieval)
{
	if (retrieval->lingered)
		return start_fetch(retrieval, RELAY);
	if (!retrieval->linger) {
		retrieval->linger = evtimer_new(retrieval->source->events, on_lingered, retrieval);
		if (!retrieval->linger ||
		    evtimer_add(retrieval->linger, &(struct timeval){ LINGER_S }) < 0)
			return FLOW_ENDED;
	}
	return FLOW_BLOCKED;
}

enum flow retrieval_advance(struct retrieval *retrieval)
{
	const struct fetch *fetch = retrieval->fetch;
	if (!fetch)
		return linger(retrieval);
	if (retrieval->has_taken_head)
		return take_body(retrieval);
	if (fetch->has_head)
		return take_head(retrieval);
	return fetch->done ? fail(retrieval, fetch->failure) : FLOW_BLOCKED;
}

struct retrieval *retrieval_start(struct mirror_source *source, const struct retrieval_order *order)
{
	struct response *response = order->response;
	struct retrieval *retrieval = xmalloc(sizeof *retrieval);
	*retrieval = (struct retrieval){ .source = source, .order = *order };
	if (question_read(&retrieval->question, order->request, order->is_tls, order->port))
		look_again(retrieval);
	else
		response_start_problem(response, PROBLEM_MALFORMED);
	if (!response->status || (response->promised_bytes > 0 && !request_is_head(order->request)))
		return retrieval;
	retrieval_free(retrieval);
	return NULL;
}

void retrieval_free(struct retrieval *retrieval)
{
	if (!retrieval)
		return;
	if (retrieval->fetch && retrieval->has_taken_head && retrieval->purpose == RELAY &&
	    !retrieval->linger)
		recording_abandon(&retrieval->recording);
	if (retrieval->linger)
		event_free(retrieval->linger);
	fetch_free(retrieval->fetch);
	recording_free(&retrieval->recording);
	head_free(&retrieval->shortfall.version);
	question_free(&retrieval->question);
	free(retrieval->signed_url);
	free(retrieval);
}
