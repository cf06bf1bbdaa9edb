/* Requests that each pay the whole latency, because none overlaps another. */
#include "insight/rules/rule.h"

#define LEAST_REQUESTS 8
#define LEAST_WAIT_S 0.001
#define LEAST_SHARE 0.2	     /* Of the measured time. */
#define CURED_CONCURRENCY 32 /* What the estimate takes a concurrent reader to reach. */
#define LONGEST_WAITS 10     /* In typical waits; what is beyond is a stall. */

/* No concurrency makes a run shorter than its link or its cores allow. */
static double floor_s(const struct evidence *evidence)
{
	const struct result *result = evidence->result;
	double link_s = result->link_mbit > 0
				? (double)evidence->requests.bytes_read * 8e-6 / result->link_mbit
				: 0;
	return fmax(link_s, evidence->cpu_s / fmax((double)result->cores, 1));
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	int64_t count = 0;
	double waited_s = 0;
	array_each(access, &evidence->requests)
		if (access->alone && access_is_answered(access)) {
			count++;
			claim_cite(claim, access);
			waited_s += fmin(access->wait_s, LONGEST_WAITS * evidence->typical_wait_s);
		}
	if (count < LEAST_REQUESTS || waited_s < LEAST_WAIT_S * (double)count)
		return;
	double lost_s = fmin(waited_s * (1 - 1 / fmin((double)count, CURED_CONCURRENCY)),
			     evidence->wall_s - floor_s(evidence));
	if (lost_s < LEAST_SHARE * evidence->wall_s)
		return;
	claim->seconds_lost = lost_s;
	if (count < (int64_t)evidence->requests.count)
		buffer_printf(&claim->message, "%s of ", format_count(count).text);
	buffer_printf(
		&claim->message,
		"%s requests went one at a time, each waiting %s; about %s lost. Fetch them concurrently.",
		format_requests(evidence).text, format_seconds(waited_s / (double)count).text,
		format_seconds(lost_s).text);
}

const struct rule rule_serial = { "serial", check, FINDING_WASTE, .needs_every_request = true,
				  .implies = &rule_latency_bound };
