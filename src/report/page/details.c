#include "report/page/details.h"

#include <inttypes.h>
#include <sys/param.h>

#include "record/activity.h"
#include "report/breakdown.h"
#include "report/emit.h"
#include "report/page/byte_depths.h"
#include "report/page/columns.h"
#include "report/run_files.h"
#include "report/sentence.h"

#define MOST_FILES 2000
#define MOST_ACCESSES FIRST_REQUESTS /* Of one run: with more, the page would be slow to use. */
#define MOST_CONNECTIONS 2000	     /* That a run describes; its requests may use more. */
#define MOST_MISFITS 10 /* Then the page is as good as full, and no more ledgers are loaded. */

struct queue {
	ARRAY(int64_t) run_ids;
	struct map seen;
};

static void enqueue(struct queue *queue, int64_t run_id)
{
	struct map_entry *entry = map_put(&queue->seen, &run_id, sizeof run_id);
	if (!entry->value && queue->run_ids.count < MOST_DETAILED_RUNS)
		*array_push(&queue->run_ids) = run_id;
	entry->value = entry;
}

static void rank_runs(struct queue *queue, const struct scope *scope)
{
	array_each(run_id, &scope->named.run_ids)
		enqueue(queue, *run_id);
	array_each(group, &scope->summary.groups) {
		bool seen[STATUS_COUNT] = { [STATUS_OK] = true, [STATUS_SKIPPED] = true };
		array_each(sample, &group->samples) {
			if (!seen[sample->status])
				enqueue(queue, sample->run_id);
			seen[sample->status] = true;
		}
	}
	array_each(group, &scope->summary.groups)
		enqueue(queue, group_typical(group)->run_id);
	array_each(run_id, &scope->selection.run_ids)
		enqueue(queue, *run_id);
}

static void emit_files(struct buffer *out, const struct ledger *ledger)
{
	size_t count;
	scoped_free const struct file **files = data_files_by_bytes(ledger, &count);
	if (!count)
		return;
	emit_number(out, "all_files", (double)count);
	emit_open(out, "files", '[');
	for (size_t i = 0; i < MIN(count, MOST_FILES); i++) {
		emit_open(out, NULL, '{');
		emit_fields(out, file_fields, files[i], (const char *const[]){ "is_code", NULL });
		emit_close(out, '}');
	}
	emit_close(out, ']');
}

static void emit_connections(struct buffer *out, const struct ledger *ledger)
{
	static const char *const unused[] = { "local",		"packets_down",
					      "packets_up",	"frame_bytes_down",
					      "frame_bytes_up", NULL };
	size_t connections = MIN(ledger->connections.count, MOST_CONNECTIONS);
	emit_number(out, "all_connections", (double)ledger->connections.count);
	emit_record_array(out, "connections", connection_fields, ledger->connections.items,
			  connections, sizeof(struct connection), unused);
}

static void emit_phases(struct buffer *out, const struct result *result)
{
	emit_open(out, "phases", '[');
	array_each(phase, &result->phases) {
		emit_open(out, NULL, '{');
		emit_fields(out, phase_fields, phase, NULL);
		emit_derived_figures(out, result, phase);
		emit_close(out, '}');
	}
	emit_close(out, ']');
}

static void emit_breakdown(struct buffer *out, const struct result *result)
{
	scoped_free char *time = breakdown_of_time(result);
	scoped_free char *libraries = breakdown_of_libraries(result);
	scoped_free char *sampling = breakdown_of_sampling(result);
	scoped_table struct table lines = { 0 };
	breakdown_of_lines(result, BREAKDOWN_USUAL, &lines);
	emit_text(out, "time_text", time);
	emit_text(out, "libraries_text", libraries);
	emit_text(out, "sampling_text", sampling);
	emit_table(out, "lines", &lines);
}

/* An activity is [name, words, start_s, end_s], and a moment [end_s, memory, busy cores]. */
static void emit_moments(struct buffer *out, const struct result *result)
{
	emit_open(out, "activities", '[');
	for (struct activity_span span = { 0 }; result_next_activity(result, &span);) {
		emit_open(out, NULL, '[');
		emit_text(out, NULL, activity_name(span.activity));
		emit_text(out, NULL, activity_words(span.activity, result));
		emit_number(out, NULL, span.start_s);
		emit_number(out, NULL, span.end_s);
		emit_close(out, ']');
	}
	emit_close(out, ']');
	emit_open(out, "moments", '[');
	array_each(moment, &result->moments) {
		emit_open(out, NULL, '[');
		emit_number(out, NULL, moment->time_s);
		emit_number(out, NULL, fmax((double)moment->rss_bytes, 0));
		emit_number(out, NULL, round(100 * fmax(moment->busy_cores, 0)) / 100);
		emit_close(out, ']');
	}
	emit_close(out, ']');
}

/* All but the accesses, which may have to be cut. Leaves the object open. */
static void begin_details(struct buffer *out, const struct result *result)
{
	emit_open(out, NULL, '{');
	emit_text(out, "command", result->command);
	emit_text(out, "origin", result->origin);
	emit_text(out, "origin_url", result->origin_url);
	emit_text(out, "stdout_tail", result->stdout_tail);
	emit_text(out, "stderr_tail", result->stderr_tail);
	if (result->requests_exact == 0) {
		scoped_free char *sentence = sentence_why_inexact(result);
		emit_text(out, "inexact", sentence);
	}
	emit_phases(out, result);
	emit_breakdown(out, result);
	emit_moments(out, result);
	emit_records(out, "spans", span_fields, &result->spans, NULL);
	emit_records(out, "crashes", crash_fields, &result->crashes, NULL);
	emit_records(out, "stacks", stack_fields, &result->stacks, NULL);
	emit_records(out, "metrics", metric_fields, &result->metrics, NULL);
	emit_records(out, "info", info_fields, &result->info, NULL);
	emit_connections(out, &result->ledger);
	emit_files(out, &result->ledger);
	emit_number(out, "all_accesses", (double)access_count_made(result, SOURCE_ANY));
}

static void end_details(struct buffer *out, size_t begun_bytes, const struct access_list *accesses,
			size_t count)
{
	buffer_set_length(out, begun_bytes);
	columns_emit(out, accesses, count);
	emit_close(out, '}');
}

/* A run that no page could hold whole keeps as many of its first accesses as there is room for. */
static bool fit_details(struct buffer *json, const struct result *result, size_t room_bytes)
{
	scoped_access_list struct access_list accesses = { 0 };
	struct access_cursor cursor = { result, SOURCE_ANY };
	for (struct access access; accesses.count < MOST_ACCESSES && access_next(&cursor, &access);)
		*array_push(&accesses) = access;
	begin_details(json, result);
	byte_depths_emit(json, &accesses);
	size_t begun_bytes = json->length, count = accesses.count;
	end_details(json, begun_bytes, &accesses, count);
	if (json->length <= MOST_DETAIL_BYTES)
		return json->length <= room_bytes;
	while (json->length > room_bytes && count && room_bytes > MOST_DETAIL_BYTES / 2) {
		count = (size_t)(0.95 * (double)count * (double)room_bytes / (double)json->length);
		end_details(json, begun_bytes, &accesses, count);
	}
	return json->length <= room_bytes;
}

int details_emit(struct buffer *html, const struct scope *scope, size_t *left_out,
		 struct error *err)
{
	struct queue queue = { 0 };
	size_t room_bytes = MOST_DETAIL_BYTES, misfits = 0;
	int outcome = 0;
	rank_runs(&queue, scope);
	*left_out = scope->selection.run_ids.count;
	for (size_t i = 0; outcome == 0 && i < queue.run_ids.count && misfits < MOST_MISFITS; i++) {
		scoped_result struct result result = { 0 };
		scoped_buffer struct buffer json = { 0 };
		outcome = db_load_result(scope->db, queue.run_ids.items[i], WITH_FIRST_REQUESTS,
					 &result, err);
		if (outcome < 0 || !fit_details(&json, &result, room_bytes)) {
			misfits++;
			continue;
		}
		buffer_printf(html,
			      "<script type=\"application/json\" id=\"details-%" PRId64
			      "\">%s</script>\n",
			      result.run_id, json.data);
		room_bytes -= json.length;
		--*left_out;
	}
	array_free(&queue.run_ids);
	map_free(&queue.seen);
	return outcome;
}
