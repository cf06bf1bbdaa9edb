/* Time spent on a few requests far slower than the rest, or on nothing at all. */
#include "insight/rules/rule.h"

#define STRAGGLER_FACTOR 10
#define LEAST_S 0.25	/* Of a straggler's delay, of a gap, and of the time lost in all. */
#define LEAST_SHARE 0.2 /* Of the measured time. */
#define SLOWEST_BYTES_PER_S 1e4

struct stragglers {
	int64_t count;
	const struct access *slowest;
	double lost_s;
};

/* Among so few, a straggler would make the median its own. */
static double usual_wait_s(const struct evidence *evidence)
{
	return evidence->requests.count <= 2 ? evidence->least_wait_s : evidence->typical_wait_s;
}

/* With no others to compare it to, a body that is large enough to take time is on schedule. */
static double due_time_s(const struct evidence *evidence, const struct access *access)
{
	const struct request *request = access->request;
	double body_s = fmax(evidence->typical_pace, 0) * (double)access->bytes;
	if (isnan(evidence->typical_pace))
		body_s = fmin(access->end_s - access->start_s - access->wait_s,
			      (double)access->bytes / SLOWEST_BYTES_PER_S);
	return access->wait_s - access_server_wait_s(access) + fmax(usual_wait_s(evidence), 0) +
	       body_s + fmax(request->unread_s, 0);
}

/* Only the time in which nothing but stragglers was in flight is lost. */
static struct stragglers find_stragglers(const struct evidence *evidence)
{
	scoped_periods struct periods overdue = { 0 }, progress = { 0 };
	struct stragglers found = { 0 };
	double longest_s = 0;
	array_each(access, &evidence->requests) {
		double due_s = due_time_s(evidence, access);
		double took_s = access->end_s - access->start_s;
		/* With no answer to go by, only a request that was given up is known to be late. */
		bool can_tell = !isnan(usual_wait_s(evidence)) || !access->request->complete;
		bool late = can_tell && took_s > STRAGGLER_FACTOR * due_s &&
			    took_s > due_s + LEAST_S && access->request->body_bytes_up <= 0 &&
			    !evidence_explains(evidence, access);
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
	array_each(row, &evidence->result->ledger.connections)
		periods_add(&explained, row->start_s,
			    row->failure || text_equal(row->transport, TRANSPORT_LOOKUP)
				    ? row->end_s
				    : row->start_s + connection_setup_s(evidence, row));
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
				double lost_s, struct claim *claim)
{
	const struct access *slowest = found->slowest;
	claim_cite(claim, slowest);
	buffer_printf(&claim->message, "The run was held up by %s very slow request%s",
		      format_count(found->count).text, plural(found->count));
	claim_cost(claim, lost_s);
	buffer_printf(&claim->message, "%s%s%s %s %s", text_or_empty(access_verb(slowest)),
		      access_verb(slowest) ? " " : "", short_name(slowest).text,
		      slowest->request->complete ? "took" : "was given up after",
		      format_seconds(slowest->end_s - slowest->start_s).text);
	if (!isnan(usual_wait_s(evidence)))
		buffer_printf(&claim->message, ", while a typical response began within %s",
			      format_seconds(usual_wait_s(evidence)).text);
	buffer_add_text(
		&claim->message,
		". If different requests are slow in each run, set a short time-out and retry. If it is always the same ones, the server is slow to prepare them.");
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
	if (stragglers.slowest && stragglers.lost_s >= idle_s) {
		describe_stragglers(evidence, &stragglers, lost_s, claim);
		return;
	}
	buffer_printf(&claim->message, "The program paused with no request in flight%s",
		      isnan(evidence->cpu_s) ? ", perhaps to compute" : " and without computing");
	claim_cost(claim, lost_s);
	buffer_printf(
		&claim->message,
		"The longest pause lasted %s and began %s into the run. Look for a sleep, a lock, a slow disk or a busy machine.",
		format_seconds(longest.end_s - longest.start_s).text,
		format_seconds(longest.start_s).text);
}

const struct rule rule_stall = { "stall", check, FINDING_WASTE, .needs_every_request = true };
