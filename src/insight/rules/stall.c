/* Time spent on a few requests far slower than the rest, or on nothing at all. */
#include "insight/rules/rule.h"
#include "insight/statistics.h"

#define STRAGGLER_FACTOR 10
#define LEAST_S 0.25	/* Of a straggler's delay, of a gap, and of the time lost in all. */
#define LEAST_SHARE 0.2 /* Of the measured time. */

struct stragglers {
	int64_t count;
	const struct access *slowest;
	double lost_s;
};

/* The median, in seconds a byte, of the larger bodies: a small one arrives in one packet. */
static double typical_pace(const struct evidence *evidence)
{
	scoped_numbers struct numbers paces = { 0 };
	double mean_bytes =
		(double)evidence->requests.bytes_read / (double)evidence->requests.count;
	array_each(access, &evidence->requests)
		if (access->outcome == OUTCOME_OK && access->kind != ACCESS_WRITE &&
		    access->bytes && (double)access->bytes >= mean_bytes / 2)
			numbers_add(&paces, (access->end_s - access->start_s - access->wait_s) /
						    (double)access->bytes);
	return fmax(numbers_median(&paces), 0);
}

/* Only the time in which nothing but stragglers was in flight is lost. */
static struct stragglers find_stragglers(const struct evidence *evidence)
{
	scoped_periods struct periods overdue = { 0 }, progress = { 0 };
	struct stragglers found = { 0 };
	double pace = typical_pace(evidence), longest_s = 0;
	array_each(access, &evidence->requests) {
		double due_s = fmax(evidence->typical_wait_s, 0) + pace * (double)access->bytes;
		double took_s = access->end_s - access->start_s;
		/* With no answer to go by, only a request that was given up is known to be late. */
		bool judged = !isnan(evidence->typical_wait_s) || !access->request->complete;
		bool late = judged && took_s > STRAGGLER_FACTOR * due_s &&
			    took_s > due_s + LEAST_S && access->request->body_bytes_up <= 0;
		periods_add(&progress, access->start_s,
			    late ? access->start_s + due_s : access->end_s);
		if (!late)
			continue;
		periods_add(&overdue, access->start_s + due_s, access->end_s);
		found.count++;
		found.slowest = took_s > longest_s ? access : found.slowest;
		longest_s = fmax(longest_s, took_s);
	}
	/* A client that is busy computing makes its own responses late. */
	found.lost_s = fmin(periods_subtract(&overdue, &progress),
			    fmax(evidence->wall_s - fmax(evidence->cpu_s, 0), 0));
	return found;
}

static void add_other_phases(const struct evidence *evidence, struct periods *periods)
{
	const struct span *spans = evidence->result->spans.items;
	size_t count = evidence->result->spans.count;
	for (size_t i = 0; evidence->phase != UNKNOWN && i < count; i++)
		if (spans[i].phase != evidence->phase)
			periods_add(periods, spans[i].start_s,
				    i + 1 < count ? spans[i + 1].start_s : INFINITY);
}

/* Between the first request and the last, or the time-out; less all that the CPU could explain. */
static double find_idle_s(const struct evidence *evidence, struct period *longest)
{
	scoped_periods struct periods gaps = { 0 }, explained = { 0 };
	const struct access *requests = evidence->requests.items;
	bool hung = evidence->result->status == STATUS_TIMEOUT;
	double idle_s = 0;
	periods_add(&gaps, requests->start_s,
		    hung ? evidence->result->total_s
			 : requests[evidence->requests.count - 1].start_s);
	array_each(access, &evidence->requests)
		periods_add(&explained, access->start_s, fmax(access->end_s, access->retry_s));
	array_each(access, &evidence->file_accesses)
		periods_add(&explained, access->start_s, access->end_s);
	add_other_phases(evidence, &explained);
	periods_subtract(&gaps, &explained);
	array_each(gap, &gaps) {
		double gap_s = gap->end_s - gap->start_s;
		idle_s += gap_s >= LEAST_S ? gap_s : 0;
		if (gap_s > longest->end_s - longest->start_s)
			*longest = *gap;
	}
	return fmax(idle_s - fmax(evidence->cpu_s, 0), 0);
}

static void describe_stragglers(const struct evidence *evidence, const struct stragglers *found,
				struct buffer *message)
{
	buffer_printf(message, "%s straggler%s held up the run: %s %s %s",
		      format_count(found->count).text, plural(found->count),
		      short_name(found->slowest).text,
		      found->slowest->request->complete ? "took" : "was given up after",
		      format_seconds(found->slowest->end_s - found->slowest->start_s).text);
	if (!isnan(evidence->typical_wait_s))
		buffer_printf(message, ", where a typical response began in %s",
			      format_seconds(evidence->typical_wait_s).text);
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	struct period longest = { 0 };
	if (!evidence->requests.count)
		return;
	struct stragglers stragglers = find_stragglers(evidence);
	double idle_s = find_idle_s(evidence, &longest), lost_s = stragglers.lost_s + idle_s;
	if (lost_s < LEAST_S || lost_s < LEAST_SHARE * evidence->wall_s)
		return;
	bool by_stragglers = stragglers.slowest && stragglers.lost_s >= idle_s;
	claim->seconds_lost = lost_s;
	if (by_stragglers) {
		claim_cite(claim, stragglers.slowest);
		describe_stragglers(evidence, &stragglers, &claim->message);
	} else {
		buffer_printf(&claim->message,
			      "Nothing was in flight for as long as %s, from %s into the run, %s",
			      format_seconds(longest.end_s - longest.start_s).text,
			      format_seconds(longest.start_s).text,
			      isnan(evidence->cpu_s) ? "though the client may have been computing"
						     : "and CPU time does not explain it");
	}
	buffer_printf(
		&claim->message, "; about %s lost. %s", format_seconds(lost_s).text,
		by_stragglers
			? "Time out sooner and ask again, or send a second request when one is late."
			: "Look for a sleep, a lock or a slow disk with 'netbench track --stacks'.");
}

const struct rule rule_stall = { "stall", check, FINDING_WASTE, .needs_every_request = true };
