/*
 * The ledger says exactly when something was awaited, but not whether the case was working
 * meanwhile. A slice says how long the case worked, but not when within the slice. So each slice is
 * first divided by the ledger, and then the work is taken out of the parts likeliest to hold it.
 */
#include "record/time_spent.h"

#include "base/text.h"

#define LOOKUP_MOST_PACKETS 8 /* More make a resolver's socket, which is mostly idle. */

/* Of several that are awaited at one moment, the first counts. */
static const enum activity by_precedence[] = { ACTIVITY_RECEIVE, ACTIVITY_SEND,
					       ACTIVITY_SERVER_WAIT, ACTIVITY_CONNECT,
					       ACTIVITY_FILE_IO };

/* A read from the page cache is all work, and a wait for the server has the least. */
static const enum activity by_likely_work[] = { ACTIVITY_FILE_IO, ACTIVITY_IDLE,
						ACTIVITY_RECEIVE, ACTIVITY_SEND,
						ACTIVITY_CONNECT, ACTIVITY_SERVER_WAIT };

struct interval {
	double from_s, to_s;
	double idle_share; /* In this part of it, what was awaited had come and lay unread. */
};

struct waits { /* For one activity. They may overlap. */
	ARRAY(struct interval) intervals;
	size_t next; /* Those before it are over. */
};

struct divider { /* Moves forward through a run. */
	struct waits waits[ACTIVITY_COUNT];
	const struct time_slices *slices;
	size_t next_slice;
};

static void add_wait(struct waits *waits, double from_s, double to_s, double unread_s)
{
	if (to_s > from_s) /* And neither is NAN. */
		*array_push(&waits->intervals) =
			(struct interval){ from_s, to_s,
					   fmin(fmax(unread_s, 0) / (to_s - from_s), 1) };
}

static void add_request(struct waits *waits, const struct request *request)
{
	double answered_s = fmin(request->response_start_s, request->end_s);
	double sent_s = request->sent_s;
	if (isnan(sent_s))
		sent_s = request->body_bytes_up > 0 ? answered_s : request->start_s;
	add_wait(&waits[ACTIVITY_SEND], request->start_s, fmin(sent_s, answered_s), 0);
	add_wait(&waits[ACTIVITY_SERVER_WAIT], sent_s, answered_s, 0);
	add_wait(&waits[ACTIVITY_RECEIVE], request->response_start_s, request->end_s,
		 request->unread_s);
}

/* When the case began to look up its name, or else to open it. */
static double begun_s(const struct connection *connection)
{
	return connection->start_s - fmax(connection->lookup_s, 0);
}

/* When it could carry a request, or was given up. NAN if its beginning was not seen. */
static double ready_s(const struct connection *connection)
{
	if (connection->failure || text_equal(connection->transport, TRANSPORT_LOOKUP))
		return connection->end_s;
	if (text_equal(connection->protocol, "DNS"))
		return connection->packets_up <= LOOKUP_MOST_PACKETS ? connection->end_s : NAN;
	if (text_equal(connection->transport, "tcp") && isnan(connection->connect_s) &&
	    !connection->protocol)
		return connection->end_s;
	return connection->start_s + connection->connect_s + fmax(connection->handshake_s, 0);
}

static int by_start(const void *a, const void *b)
{
	const struct interval *left = a, *right = b;
	return (left->from_s > right->from_s) - (left->from_s < right->from_s);
}

static void gather_waits(struct waits *waits, const struct ledger *ledger)
{
	array_each(request, &ledger->requests)
		add_request(waits, request);
	array_each(connection, &ledger->connections)
		if (!connection->internal)
			add_wait(&waits[ACTIVITY_CONNECT], begun_s(connection), ready_s(connection),
				 0);
	array_each(access, &ledger->file_accesses)
		add_wait(&waits[ACTIVITY_FILE_IO], access->start_s, access->end_s, 0);
	for (enum activity each = 0; each < ACTIVITY_COUNT; each++)
		array_sort(&waits[each].intervals, by_start);
}

/* What is awaited at a time, which only grows from call to call. Lowers `until_s` to its end. */
static enum activity awaited_at(struct waits *all, double time_s, double *until_s,
				double *idle_share)
{
	for (size_t i = 0; i < ARRAY_LENGTH(by_precedence); i++) {
		struct waits *waits = &all[by_precedence[i]];
		while (waits->next < waits->intervals.count &&
		       waits->intervals.items[waits->next].to_s <= time_s)
			waits->next++;
		if (waits->next == waits->intervals.count)
			continue;
		const struct interval *next = &waits->intervals.items[waits->next];
		*until_s = fmin(*until_s, next->from_s <= time_s ? next->to_s : next->from_s);
		if (next->from_s <= time_s) {
			*idle_share = next->idle_share;
			return by_precedence[i];
		}
	}
	return ACTIVITY_IDLE;
}

/* Adds a stretch of time that lies within one slice. */
static void divide_stretch(struct time_division *division, struct waits *waits,
			   const struct time_slice *slice, double from_s, double to_s)
{
	double awaited_s[ACTIVITY_COUNT] = { 0 };
	for (double time_s = from_s; time_s < to_s;) {
		double until_s = to_s, idle_share = 0;
		enum activity activity = awaited_at(waits, time_s, &until_s, &idle_share);
		awaited_s[activity] += (until_s - time_s) * (1 - idle_share);
		awaited_s[ACTIVITY_IDLE] += (until_s - time_s) * idle_share;
		time_s = until_s;
	}
	double share = (to_s - from_s) / (slice->end_s - slice->start_s);
	double work_s = share * (slice->compute_s + slice->core_wait_s);
	division->seconds[ACTIVITY_COMPUTE] += share * slice->compute_s;
	division->seconds[ACTIVITY_CORE_WAIT] += share * slice->core_wait_s;
	for (size_t i = 0; i < ARRAY_LENGTH(by_likely_work); i++) {
		enum activity activity = by_likely_work[i];
		double blocked_s = fmax(awaited_s[activity] - work_s, 0);
		work_s -= awaited_s[activity] - blocked_s;
		division->seconds[ACTIVITY_FILE_IO] += blocked_s * slice->disk_share;
		division->seconds[activity] += blocked_s * (1 - slice->disk_share);
	}
}

/* Adds a stretch of time that lies after all those before it. */
static void divide(struct time_division *division, struct divider *divider, double from_s,
		   double to_s)
{
	const struct time_slices *slices = divider->slices;
	const struct time_slice unsampled = { from_s, to_s };
	while (from_s < to_s) {
		while (divider->next_slice < slices->count &&
		       slices->items[divider->next_slice].end_s <= from_s)
			divider->next_slice++;
		const struct time_slice *slice = divider->next_slice < slices->count
							 ? &slices->items[divider->next_slice]
							 : &unsampled;
		double until_s = fmin(slice->end_s, to_s);
		divide_stretch(division, divider->waits, slice, from_s, until_s);
		from_s = until_s;
	}
}

static void divider_free(struct divider *divider)
{
	for (enum activity each = 0; each < ACTIVITY_COUNT; each++)
		array_free(&divider->waits[each].intervals);
}

/* NAN if the case never got so far. */
static double first_access_s(const struct ledger *ledger)
{
	double first_s = ledger->requests.count ? ledger->requests.items[0].start_s : NAN;
	array_each(connection, &ledger->connections)
		if (!connection->internal)
			first_s = fmin(first_s, begun_s(connection));
	if (ledger->file_accesses.count)
		first_s = fmin(first_s, ledger->file_accesses.items[0].start_s);
	return first_s;
}

static double cpu_before_s(const struct time_slices *slices, double time_s)
{
	double cpu_s = 0;
	array_each(slice, slices)
		if (slice->start_s < time_s && slice->cpu_s > 0)
			cpu_s += slice->cpu_s *
				 fmin((time_s - slice->start_s) / (slice->end_s - slice->start_s),
				      1);
	return cpu_s;
}

struct ledger time_spent_ledger(const struct ledger *ledger, bool requests_are_hidden)
{
	struct ledger timed = *ledger;
	timed.requests.count = requests_are_hidden ? 0 : timed.requests.count;
	return timed;
}

struct time_division time_spent_divide(const struct time_slices *slices,
				       const struct ledger *ledger,
				       const struct run_timeline *timeline, int64_t phase)
{
	struct time_division division = { .startup_cpu_s = NAN };
	double startup_s = phase == UNKNOWN && slices->count ? first_access_s(ledger) : 0;
	if (startup_s > 0 && startup_s < timeline->total_s) {
		division.seconds[ACTIVITY_STARTUP] = startup_s;
		division.startup_cpu_s = cpu_before_s(slices, startup_s);
	}

	struct divider divider = { .slices = slices };
	gather_waits(divider.waits, ledger);
	for (size_t i = 0; i < timeline->span_count; i++) {
		const struct span *span = &timeline->spans[i];
		double end_s = i + 1 < timeline->span_count ? span[1].start_s : timeline->total_s;
		if (phase == UNKNOWN || phase == span->phase)
			divide(&division, &divider,
			       fmax(span->start_s, division.seconds[ACTIVITY_STARTUP]), end_s);
	}
	divider_free(&divider);
	return division;
}

void time_spent_name_moments(struct moment *moments, size_t count, const struct time_slices *slices,
			     const struct ledger *ledger, double startup_s)
{
	struct divider divider = { .slices = slices };
	gather_waits(divider.waits, ledger);
	for (size_t i = 0; i < count; i++) {
		double from_s = i ? moments[i - 1].time_s : 0, to_s = moments[i].time_s;
		struct time_division part = { .seconds[ACTIVITY_STARTUP] =
						      fmin(startup_s, to_s) - from_s };
		divide(&part, &divider, fmax(from_s, startup_s), to_s);
		enum activity longest = ACTIVITY_IDLE;
		for (enum activity each = 0; each < ACTIVITY_COUNT; each++)
			longest = part.seconds[each] > part.seconds[longest] ? each : longest;
		moments[i].activity = activity_name(longest);
	}
	divider_free(&divider);
}
