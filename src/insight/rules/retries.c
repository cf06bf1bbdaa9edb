/* Attempts that failed and were made again, and the waits between. */
#include "insight/rules/rule.h"

#define LEAST_REQUESTS 3
#define LEAST_SHARE 0.1 /* Of the measured time, for fewer requests than that. */

enum cause { THROTTLED, SERVER_ERROR, DENIED, REJECTED, WRONG, BROKEN, CAUSE_COUNT };

static const struct {
	const char *name, *advice;
} causes[CAUSE_COUNT] = {
	[THROTTLED] = { "got 429 or 503",
			"The server is overloaded or limits your rate. Send fewer requests at once." },
	[SERVER_ERROR] = { "got a server error",
			   "The fault is the server's, so tell whoever runs it. Shorter pauses before the first retry would lose less time." },
	[DENIED] = { "got 401 or 403",
		     "Send credentials with the first attempt, and renew them and any signed URLs before they expire." },
	[REJECTED] = { "got another 4xx status",
		       "The server rejects the request itself. Its reply or its log will say why." },
	[WRONG] = { "got other bytes than were asked for",
		    "Look for a rate limit, or for a proxy or cache that mishandles ranges." },
	[BROKEN] = { "broke off or timed out",
		     "Look for a proxy or a time-out that drops connections." },
};

static enum cause cause_of(const struct access *access)
{
	switch (access->outcome) {
	case OUTCOME_THROTTLED:
		return THROTTLED;
	case OUTCOME_SERVER_ERROR:
		return SERVER_ERROR;
	case OUTCOME_DENIED:
		return DENIED;
	case OUTCOME_REJECTED:
		return REJECTED;
	case OUTCOME_WRONG:
		return WRONG;
	default:
		return BROKEN;
	}
}

static void describe(const int64_t counts[CAUSE_COUNT], int64_t count, double paused_s,
		     double lost_s, struct claim *claim)
{
	enum cause commonest = THROTTLED;
	const char *separator = "Of those, ";
	buffer_printf(&claim->message, "%s request%s failed and had to be sent again",
		      format_count(count).text, plural(count));
	claim_cost(claim, lost_s);
	for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
		if (!counts[cause])
			continue;
		if (counts[cause] == count)
			buffer_add_text(&claim->message, count > 1 ? "They all" : "It");
		else
			buffer_printf(&claim->message, "%s%s", separator,
				      format_count(counts[cause]).text);
		buffer_printf(&claim->message, " %s", causes[cause].name);
		separator = ", ";
		commonest = counts[cause] > counts[commonest] ? cause : commonest;
	}
	buffer_printf(&claim->message, ". The program paused %s%s before trying again. %s",
		      format_seconds(paused_s / (double)count).text, count > 1 ? " on average" : "",
		      causes[commonest].advice);
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	scoped_periods struct periods setbacks = { 0 }, progress = { 0 };
	int64_t counts[CAUSE_COUNT] = { 0 }, count = 0, bytes = 0;
	double paused_s = 0, summed_s = 0;
	array_each(access, &evidence->requests) {
		if (!access->failed)
			periods_add(&progress, access->start_s, access->end_s);
		if (isnan(access->retry_s))
			continue;
		/* A wait longer than the typical one is the stall rule's to count. */
		double from_s = access->start_s +
				fmax(access_server_wait_s(access) - evidence->typical_wait_s, 0);
		periods_add(&setbacks, from_s, access->retry_s);
		summed_s += access->retry_s - from_s;
		paused_s += access->retry_s - access->end_s;
		counts[cause_of(access)]++;
		count++;
		claim_cite(claim, access);
		bytes += access->bytes;
	}
	if (!count)
		return;
	/* Even while others go on, a request that waits to be repeated holds one of the places. */
	double places = fmax((double)evidence->result->figures.max_concurrency, 1);
	double pending_s = periods_merge(&setbacks);
	double lost_s = fmax(periods_subtract(&setbacks, &progress), summed_s / places);
	lost_s = fmin(lost_s, fmin(pending_s, evidence->wall_s));
	if (count < LEAST_REQUESTS && lost_s < LEAST_SHARE * evidence->wall_s)
		return;
	claim->bytes_wasted = bytes;
	describe(counts, count, paused_s, lost_s, claim);
}

const struct rule rule_retries = { "retries", check, FINDING_WASTE };
