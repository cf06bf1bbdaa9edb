/*
 * Trace events, for Perfetto and chrome://tracing. Each run is a process that starts at time 0,
 * with a thread for its phases, its activities, each connection, and its files. Slices on one
 * thread must nest, so accesses that overlap there, as in HTTP/2, spill onto more threads.
 */
#include <inttypes.h>

#include "base/text.h"
#include "base/url.h"
#include "record/access.h"
#include "record/activity.h"
#include "record/fields.h"
#include "record/sweep.h"
#include "report/emit.h"
#include "report/export/formats.h"

#define LANES_SEARCHED 512
#define LANE_ORDER_SPAN 1000 /* A connection's lanes sort together. */

struct trace {
	struct buffer json;
	const struct result *result;
	int64_t threads;
};

struct trace_lane {
	int64_t thread;
	double free_at_us;
};

struct trace_track {
	const struct connection *connection; /* NULL for files, and for requests that name none. */
	const char *name;		     /* Where there is no connection. */
	ARRAY(struct trace_lane) lanes;
};

struct counter {
	struct trace *trace;
	const char *name;
	double until_us; /* Where the last stretch ended; NAN before the first. */
};

/* Whole, so that a slice that ends where the next starts is never taken to overlap it. */
static double microseconds(double seconds)
{
	return seconds > 0 ? rint(seconds * 1e6) : 0;
}

/* Leaves the event's arguments open. `length_us` is NAN for all but a slice. */
static void begin_event(struct trace *trace, const char *type, const char *name, int64_t thread,
			double start_us, double length_us)
{
	struct buffer *json = &trace->json;
	emit_open(json, NULL, '{');
	emit_text(json, "ph", type);
	emit_text(json, "name", name);
	emit_number(json, "pid", (double)trace->result->run_id);
	emit_number(json, "tid", (double)thread);
	emit_number(json, "ts", start_us);
	emit_number(json, "dur", length_us);
	emit_open(json, "args", '{');
}

static void end_event(struct trace *trace)
{
	emit_close(&trace->json, '}');
	emit_close(&trace->json, '}');
	export_flush(&trace->json);
}

static void add_name(struct trace *trace, const char *what, int64_t thread, const char *name)
{
	begin_event(trace, "M", what, thread, 0, NAN);
	emit_text(&trace->json, "name", name);
	end_event(trace);
}

static int64_t add_thread(struct trace *trace, const char *name, double order)
{
	int64_t thread = ++trace->threads;
	add_name(trace, "thread_name", thread, name);
	begin_event(trace, "M", "thread_sort_index", thread, 0, NAN);
	emit_number(&trace->json, "sort_index", order);
	end_event(trace);
	return thread;
}

static void add_phases(struct trace *trace)
{
	const struct result *result = trace->result;
	int64_t thread = add_thread(trace, "phases", 0);
	/* A run without phases, as most imported ones are, is one slice. */
	double end_us = microseconds(fmax(result->total_s, result->figures.wall_s));
	begin_event(trace, "X", result->case_name, thread, 0, end_us);
	emit_fields(&trace->json, result_fields, result,
		    (const char *const[]){ "stdout_tail", "stderr_tail", "batch_kind", NULL });
	end_event(trace);
	array_each(span, &result->spans) {
		bool last = span + 1 == result->spans.items + result->spans.count;
		double from_us = fmin(microseconds(span->start_s), end_us);
		double to_us = last ? end_us : fmin(microseconds(span[1].start_s), end_us);
		begin_event(trace, "X", result->phases.items[span->phase].phase, thread, from_us,
			    fmax(to_us - from_us, 0));
		end_event(trace);
	}
	array_each(crash, &result->crashes) {
		begin_event(trace, "i", crash->signal ? crash->signal : "crash", thread,
			    microseconds(crash->time_s), NAN);
		emit_fields(&trace->json, crash_fields, crash, NULL);
		end_event(trace);
	}
}

static void add_activities(struct trace *trace)
{
	const struct result *result = trace->result;
	if (!result->moments.count)
		return;
	int64_t thread = add_thread(trace, "activity", 0.5);
	for (struct activity_span span = { 0 }; result_next_activity(result, &span);) {
		double from_us = microseconds(span.start_s);
		begin_event(trace, "X", activity_words(span.activity, result), thread, from_us,
			    microseconds(span.end_s) - from_us);
		end_event(trace);
	}
}

static void add_value(struct trace *trace, const char *counter, const char *unit, double time_us,
		      double value)
{
	begin_event(trace, "C", counter, trace->threads, time_us, NAN);
	emit_number(&trace->json, unit, value);
	end_event(trace);
}

/* A moment describes the time since the one before it, and a counter holds until its next value. */
static void add_moments(struct trace *trace)
{
	double from_us = 0;
	array_each(moment, &trace->result->moments) {
		add_value(trace, "memory", "bytes", from_us, fmax((double)moment->rss_bytes, 0));
		add_value(trace, "cores", "busy", from_us, fmax(moment->busy_cores, 0));
		from_us = microseconds(moment->time_s);
	}
}

/* A thread of the track that is free for this time. */
static int64_t take_lane(struct trace *trace, struct trace_track *track, double from_us,
			 double to_us)
{
	size_t count = track->lanes.count;
	for (size_t i = count > LANES_SEARCHED ? count - LANES_SEARCHED : 0; i < count; i++)
		if (track->lanes.items[i].free_at_us <= from_us) {
			track->lanes.items[i].free_at_us = to_us;
			return track->lanes.items[i].thread;
		}
	const struct connection *row = track->connection;
	const char *peer = !row ? NULL : row->server_name ? row->server_name : row->peer;
	scoped_free char *name =
		row ? xasprintf("connection %" PRId64 " %s", row->connection, text_or_empty(peer))
		    : xstrdup(track->name);
	double order = (row ? (double)row->connection * LANE_ORDER_SPAN : 1) + (double)count;
	int64_t thread = add_thread(trace, name, order);
	*array_push(&track->lanes) = (struct trace_lane){ thread, to_us };
	return thread;
}

static void add_handshakes(struct trace *trace, struct trace_track *track)
{
	const struct connection *connection = track->connection;
	double connect_s = fmax(connection->connect_s, 0);
	double from_us = microseconds(connection->start_s);
	double connected_us = microseconds(connection->start_s + connect_s);
	double to_us = fmax(connected_us, microseconds(connection->start_s + connect_s +
						       connection->handshake_s));
	if (to_us <= from_us)
		return;
	int64_t thread = take_lane(trace, track, from_us, to_us);
	begin_event(trace, "X", "connect", thread, from_us, to_us - from_us);
	emit_fields(&trace->json, connection_fields, connection, NULL);
	end_event(trace);
	if (to_us > connected_us && connected_us > from_us) {
		begin_event(trace, "X", "TLS handshake", thread, connected_us,
			    to_us - connected_us);
		end_event(trace);
	}
}

static char *request_name(const struct request *request)
{
	if (!request->url || !request->method)
		return xstrdup(request->exact ? "request" : "request (estimated)");
	const char *path = url_path(request->url);
	return xasprintf("%s %.*s", request->method, (int)strcspn(path, "?"), path);
}

static void add_request(struct trace *trace, struct trace_track *track, const struct access *access)
{
	scoped_free char *name = request_name(access->request);
	double from_us = microseconds(access->start_s), to_us = microseconds(access->end_s);
	double answered_us = microseconds(access->start_s + access->wait_s);
	int64_t thread = take_lane(trace, track, from_us, to_us);
	begin_event(trace, "X", name, thread, from_us, to_us - from_us);
	emit_fields(&trace->json, request_fields, access->request,
		    (const char *const[]){ "phase", NULL });
	emit_text(&trace->json, "outcome", outcome_name(access->outcome));
	end_event(trace);
	if (answered_us > from_us && answered_us < to_us) {
		begin_event(trace, "X", "receiving", thread, answered_us, to_us - answered_us);
		end_event(trace);
	}
}

static void add_files(struct trace *trace)
{
	struct trace_track track = { .name = "files" };
	struct access_cursor cursor = { trace->result, SOURCE_FILE };
	for (struct access access; access_next(&cursor, &access);) {
		scoped_free char *name =
			xasprintf("%s %s", access_verb(&access), basename(access.name));
		double from_us = microseconds(access.start_s), to_us = microseconds(access.end_s);
		int64_t thread = take_lane(trace, &track, from_us, to_us);
		begin_event(trace, "X", name, thread, from_us, to_us - from_us);
		emit_text(&trace->json, "path", access.name);
		emit_number(&trace->json, "offset",
			    access.offset == UNKNOWN ? NAN : (double)access.offset);
		emit_number(&trace->json, "bytes", (double)access.bytes);
		emit_text(&trace->json, "site", access.site);
		end_event(trace);
	}
	array_free(&track.lanes);
}

static void add_connections(struct trace *trace)
{
	const struct ledger *ledger = &trace->result->ledger;
	size_t count = ledger->connections.count;
	scoped_free struct trace_track *tracks = xcalloc(count + 1, sizeof *tracks);
	tracks[0].name = "requests";
	for (size_t i = 0; i < count; i++) {
		tracks[i + 1].connection = &ledger->connections.items[i];
		add_handshakes(trace, &tracks[i + 1]);
	}
	struct access_cursor cursor = { trace->result, SOURCE_HTTP };
	for (struct access access; access_next(&cursor, &access);) {
		int64_t index = export_find_connection(ledger, access.request->connection);
		add_request(trace, &tracks[index + 1], &access);
	}
	for (size_t i = 0; i <= count; i++)
		array_free(&tracks[i].lanes);
}

static void set_counter(const struct counter *counter, double time_us, int64_t in_flight)
{
	add_value(counter->trace, counter->name, "in flight", time_us, (double)in_flight);
}

static void count_stretch(void *user, double from_us, double to_us, int64_t depth)
{
	struct counter *counter = user;
	if (from_us > counter->until_us)
		set_counter(counter, counter->until_us, 0);
	set_counter(counter, from_us, depth);
	counter->until_us = to_us;
}

static void add_concurrency(struct trace *trace, enum access_source source, const char *name)
{
	struct counter counter = { trace, name, NAN };
	struct sweep sweep = { .on_stretch = count_stretch, .user = &counter };
	struct access_cursor cursor = { trace->result, source };
	for (struct access access; access_next(&cursor, &access);)
		if (microseconds(access.end_s) > microseconds(access.start_s))
			sweep_add(&sweep, microseconds(access.start_s), microseconds(access.end_s),
				  0);
	sweep_finish(&sweep);
	if (sweep.deepest)
		set_counter(&counter, counter.until_us, 0);
}

static int add_run(void *user, const struct result *result, struct error *err)
{
	(void)err;
	struct trace *trace = user;
	scoped_free char *title = export_title(result);
	trace->result = result;
	add_name(trace, "process_name", trace->threads + 1, title);
	add_phases(trace);
	add_activities(trace);
	add_connections(trace);
	add_files(trace);
	add_concurrency(trace, SOURCE_HTTP, "requests");
	add_concurrency(trace, SOURCE_FILE, "file accesses");
	add_moments(trace);
	return 0;
}

int export_trace(const struct export *export, struct error *err)
{
	/* Viewers take a thread whose id is a process's for that process's main thread. */
	size_t count = export->runs->run_ids.count;
	struct trace trace = { .threads = count ? export->runs->run_ids.items[count - 1] : 0 };
	emit_open(&trace.json, NULL, '{');
	emit_text(&trace.json, "displayTimeUnit", "ms");
	emit_open(&trace.json, "traceEvents", '[');
	int outcome = db_each_result(export->db, export->runs, WITH_LEDGER, add_run, &trace, err);
	if (outcome == 0)
		printf("%s]}\n", buffer_text(&trace.json));
	buffer_free(&trace.json);
	return outcome;
}
