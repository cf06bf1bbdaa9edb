#include "batch/replay.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/install.h"
#include "base/known_secrets.h"
#include "base/terminal.h"
#include "base/text.h"
#include "batch/revisit.h"
#include "record/access.h"

/* Merged ranges stay this small, so that several connections still have work. */
#define COALESCED_MOST_BYTES (16 << 20)

struct fetch {
	const char *method, *url, *range; /* `range` is NULL once start and end say it all. */
	int64_t object, start, end;
	int64_t data_bytes; /* The least that it should bring again. */
};
typedef ARRAY(struct fetch) fetch_list;

static int64_t data_bytes_of(const struct access *access)
{
	return access_is_good_read(access) ? access->bytes : 0;
}

/*
 * A signature that came in a redirect was stored redacted, and the user never had it. So what it
 * led to is asked for at the address before the redirect.
 */
static const char *url_to_ask(const struct revisit *revisit, const char *url)
{
	return strstr(url, REDACTED) ? revisit_first_url(revisit, url) : url;
}

/* Neither such a redirect nor the refusal of an expired link can be repeated by itself. */
static bool only_led_to_link(const struct revisit *revisit, const struct access *access)
{
	if (access->outcome == OUTCOME_REDIRECTED)
		return strstr(text_or_empty(access->request->location), REDACTED);
	return access->outcome == OUTCOME_DENIED &&
	       url_to_ask(revisit, access->name) != access->name;
}

static void take_requests(const struct revisit *revisit, fetch_list *fetches,
			  struct replay_counts *counts)
{
	const struct result *original = revisit->original;
	bool began = result_find_phase(original, original->measure) != UNKNOWN;
	struct access_cursor cursor = { original, SOURCE_HTTP };
	for (struct access access; access_next(&cursor, &access);) {
		const struct request *request = access.request;
		if (began && !access_is_measured(&access, original))
			continue;
		if (access.kind == ACCESS_WRITE || access.kind == ACCESS_OTHER)
			counts->left_out++;
		else if (!only_led_to_link(revisit, &access))
			*array_push(fetches) = (struct fetch){
				request->method,       url_to_ask(revisit, request->url),
				request->range,	       access.object,
				request->range_start,  request->range_end,
				data_bytes_of(&access)
			};
	}
	counts->taken = fetches->count;
}

static bool is_one_range(const struct fetch *fetch)
{
	return fetch->start != UNKNOWN && fetch->end != UNKNOWN &&
	       !(fetch->range && strchr(fetch->range, ','));
}

static int by_object_then_start(const void *a, const void *b)
{
	const struct fetch *left = a, *right = b;
	if (left->object != right->object)
		return left->object < right->object ? -1 : 1;
	int order = strcmp(left->method, right->method);
	return order ? order : (left->start > right->start) - (left->start < right->start);
}

/* Drops repeats, and joins ranges that touch or overlap. */
static void coalesce(fetch_list *fetches)
{
	size_t kept = 0;
	array_sort(fetches, by_object_then_start);
	array_each(fetch, fetches) {
		struct fetch *last = &fetches->items[kept ? kept - 1 : 0];
		bool same_object = kept && last->object == fetch->object &&
				   text_equal(last->method, fetch->method);
		if (same_object && is_one_range(last) && is_one_range(fetch) &&
		    fetch->start <= last->end + 1) {
			if (fetch->end <= last->end)
				continue;
			last->range = fetch->range = NULL;
			if (fetch->end - last->start < COALESCED_MOST_BYTES) {
				last->end = fetch->end;
				continue;
			}
			fetch->start = last->end + 1;
			fetch->data_bytes = MIN(fetch->data_bytes, fetch->end - last->end);
		} else if (same_object && !is_one_range(fetch) &&
			   text_equal(last->range, fetch->range)) {
			continue;
		}
		fetches->items[kept++] = *fetch;
	}
	fetches->count = kept;
}

static int write_list(const char *path, const fetch_list *fetches, const struct revisit *revisit,
		      struct error *err)
{
	scoped_buffer struct buffer out = { 0 };
	array_each(fetch, fetches) {
		const char *url = fetch->url;
		if (strpbrk(url, "\t\n") || (fetch->range && strpbrk(fetch->range, "\t\n")))
			return error_input(
				err, "the request for %s is malformed, and cannot be sent again",
				url);
		buffer_printf(&out, "%s\t", fetch->method);
		if (revisit_add_url(revisit, &out, url, err) < 0)
			return -1;
		if (!fetch->range && is_one_range(fetch))
			buffer_printf(&out, "\tbytes=%" PRId64 "-%" PRId64, fetch->start,
				      fetch->end);
		else
			buffer_printf(&out, "\t%s", text_or_empty(fetch->range));
		buffer_printf(&out, "\t%" PRId64 "\n", fetch->data_bytes);
	}
	if (workspace_write(path, out.data, out.length) < 0)
		return error_system(err, "cannot write %s: %m", path);
	return 0;
}

/* Keeps the case's origin, variables and time-out, and swaps the rest for the native reader. */
static void make_reader(struct case_settings *settings, const char *list_path, int64_t concurrency)
{
	struct planned_run *run = &settings->run;
	struct planned_run reader = { .env = run->env,
				      .origin_ca_file = take(run->origin_ca_file),
				      .steering_path = take(run->steering_path),
				      .origin_port = run->origin_port,
				      .timeout_s = run->timeout_s,
				      .measure = xstrdup("read") };
	run->env = (struct strlist){ 0 };
	strlist_adopt(&reader.command, install_helper_path("netbench-read"));
	strlist_adopt(&reader.command, xasprintf("--replay=%s", list_path));
	if (concurrency)
		strlist_adopt(&reader.command, xasprintf("--concurrency=%" PRId64, concurrency));
	planned_run_free(run);
	*run = reader;
	settings->expect = NULL;
}

static void identify(const struct result *original, const struct replay_options *options,
		     struct result *replayed)
{
	scoped_buffer struct buffer params = { 0 };
	buffer_printf(&params, "{%s", options->coalesce ? "\"coalesce\":true," : "");
	if (options->concurrency)
		buffer_printf(&params, "\"concurrency\":%" PRId64 ",", options->concurrency);
	buffer_printf(&params, "\"run\":%" PRId64 "}", original->run_id);
	replayed->case_name = "replay";
	replayed->params = result_keep(replayed, params.data);
	replayed->repeat = 1;
	replayed->link_mbit = original->link_mbit;
}

static void free_fetches(fetch_list *fetches)
{
	array_free(fetches);
}

int replay_run(struct session *session, const struct result *original,
	       const struct replay_options *options, struct result *replayed,
	       struct replay_counts *counts, struct error *err)
{
	struct testbed *testbed = session->testbed;
	__attribute__((cleanup(free_fetches))) fetch_list fetches = { 0 };
	scoped_revisit struct revisit revisit = { 0 };
	scoped_free char *list_path = xasprintf("%s/requests.tsv", testbed->workspace.folder);
	*counts = (struct replay_counts){ 0 };
	revisit_open(&revisit, original);
	take_requests(&revisit, &fetches, counts);
	if (!counts->taken)
		return error_input(
			err, "run %" PRId64 " has no readable GET or HEAD request to replay%s",
			original->run_id,
			original->attribution ? "" : "; 'netbench track' records them");
	if (options->coalesce)
		coalesce(&fetches);
	counts->sent = fetches.count;

	if (revisit_prepare(&revisit, session->db, testbed, &options->params, err) < 0 ||
	    write_list(list_path, &fetches, &revisit, err) < 0)
		return -1;
	make_reader(&revisit.settings, list_path, options->concurrency);
	identify(original, options, replayed);
	if (session_begin(session, BATCH_REPLAY, options->label, NULL, UNKNOWN, err) < 0)
		return -1;
	int outcome = session_run(session, &revisit.settings, replayed, err);
	progress_clear();
	return outcome < 0 ? -1 : db_finish_batch(session->db, session->batch.batch_id, err);
}
