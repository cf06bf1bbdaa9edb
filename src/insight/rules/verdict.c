#include "insight/rules/verdict.h"

#include <stdio.h>

#define MOST 0.5     /* Of the time. */
#define SHORT_S 0.1  /* In less, the CPU goes to loading a program more than to its job. */
#define BRIEF_S 0.01 /* In less, no share means anything. */
#define SLIGHT_S 0.5 /* A shorter run that reads nothing and hardly computes needs no verdict. */
#define NOTABLE_STARTUP 0.05 /* Of the measured time. */

/* Activities that are counted together. */
static const struct {
	enum activity one, other;
	const struct rule *(*choose)(const struct evidence *evidence, struct claim *claim);
	double least_s;	  /* Of the time after start-up. */
	int small_bodies; /* 1 if the time to receive those is added, and -1 if it is taken off. */
} kinds[] = {
	{ ACTIVITY_COMPUTE, ACTIVITY_CORE_WAIT, verdict_on_computing, SHORT_S },
	{ ACTIVITY_CONNECT, ACTIVITY_SERVER_WAIT, verdict_on_round_trips, BRIEF_S, 1 },
	{ ACTIVITY_SEND, ACTIVITY_RECEIVE, verdict_on_transfer, SHORT_S, -1 },
	{ ACTIVITY_FILE_IO, ACTIVITY_FILE_IO, verdict_on_files, SHORT_S },
	{ ACTIVITY_IDLE, ACTIVITY_IDLE, verdict_on_unread_data, SHORT_S },
};

double activity_share(const struct evidence *evidence, enum activity activity)
{
	return result_activity_s(evidence->result, activity) / evidence->wall_s;
}

struct hint format_time_share(const struct evidence *evidence, double share)
{
	const struct result *result = evidence->result;
	bool differs = result_startup_s(result) >= NOTABLE_STARTUP * result->figures.wall_s;
	struct hint hint;
	snprintf(hint.text, sizeof hint.text, "%.0f%% of the time%s", 100 * fmin(share, 1),
		 differs ? " after start-up" : "");
	return hint;
}

static void describe_idling(const struct evidence *evidence, struct buffer *message)
{
	const struct result *result = evidence->result;
	struct hint share = format_time_share(evidence, activity_share(evidence, ACTIVITY_IDLE));
	if (text_equal(result->attribution, "file"))
		buffer_printf(
			message,
			"No request was in flight for %s. A saved capture does not show what the program did meanwhile.",
			share.text);
	else if (!result->attribution)
		buffer_printf(
			message,
			"The program was idle or waiting for the network for %s. 'netbench track' can tell which.",
			share.text);
	else if (result->requests_exact != 1)
		buffer_printf(message, "The program was idle or waiting for the network for %s.",
			      share.text);
	else
		buffer_printf(
			message,
			"The program was %s for %s. Look for a sleep, a lock or a wait for another program.",
			activity_words(ACTIVITY_IDLE, result), share.text);
}

static void describe_mix(const struct evidence *evidence, struct buffer *message)
{
	enum activity first = result_longest_activity(evidence->result), second = ACTIVITY_COUNT;
	double second_share = 0;
	for (enum activity each = ACTIVITY_STARTUP + 1; each < ACTIVITY_COUNT; each++)
		if (each != first && activity_share(evidence, each) > second_share) {
			second = each;
			second_share = activity_share(evidence, each);
		}
	buffer_printf(message, "%s program was %s for %s",
		      activity_share(evidence, first) > MOST ? "The" : "No clear bottleneck: the",
		      activity_words(first, evidence->result),
		      format_time_share(evidence, activity_share(evidence, first)).text);
	if (second != ACTIVITY_COUNT)
		buffer_printf(message, ", and %s for %.0f%%",
			      activity_words(second, evidence->result), 100 * second_share);
	buffer_add_text(message, ".");
}

static const struct rule *verdict_on_remainder(const struct evidence *evidence, struct claim *claim)
{
	const struct result *result = evidence->result;
	if (evidence->wall_s < SHORT_S)
		buffer_printf(&claim->message,
			      "The %s took only %s, which is too short to show a bottleneck.",
			      result_startup_s(result) > 0 ? "work after start-up"
			      : result->measure		   ? "measured phase"
							   : "run",
			      format_seconds(evidence->wall_s).text);
	else if (activity_share(evidence, ACTIVITY_IDLE) > MOST)
		describe_idling(evidence, &claim->message);
	else
		describe_mix(evidence, &claim->message);
	return &rule_no_bottleneck;
}

static const struct rule *choose_by_activity(const struct evidence *evidence, struct claim *claim)
{
	/* Nothing that the program does meanwhile can get more through a full link. */
	const struct rule *verdict =
		evidence->wall_s < BRIEF_S ? NULL : verdict_on_full_link(evidence, claim);
	if (!verdict && evidence->wall_s >= SHORT_S)
		verdict = verdict_on_hidden_waits(evidence, claim);
	double small_bodies = small_bodies_share(evidence);
	for (size_t i = 0; !verdict && i < ARRAY_LENGTH(kinds); i++) {
		double share = activity_share(evidence, kinds[i].one) +
			       kinds[i].small_bodies * small_bodies;
		if (kinds[i].other != kinds[i].one)
			share += activity_share(evidence, kinds[i].other);
		if (share > MOST && evidence->wall_s >= kinds[i].least_s)
			verdict = kinds[i].choose(evidence, claim);
	}
	return verdict ? verdict : verdict_on_remainder(evidence, claim);
}

static void describe_startup(const struct result *result, struct buffer *message)
{
	bool is_python = !isnan(result->figures.gil_held) ||
			 strstr(text_or_empty(result->command), "python");
	buffer_printf(
		message,
		" Most of the run (%s of %s) was start-up, before the first connection or access to a data file. To time only the read, %s and add --measure read.",
		format_seconds(result_startup_s(result)).text,
		format_seconds(result->figures.wall_s).text,
		is_python ? "put it under 'with netbench.phase(\"read\"):'"
			  : "write the line 'phase read' to $NETBENCH_MARKS just before it,");
}

const struct rule *verdict_choose(const struct evidence *evidence, struct claim *claim)
{
	const struct result *result = evidence->result;
	if (!result->time_spent.count || (!result->measured && result->status != STATUS_TIMEOUT))
		return NULL;
	if (evidence->wall_s < SLIGHT_S && evidence->cpu_s < SHORT_S &&
	    !access_count(result, SOURCE_ANY) && !result_is_mostly_startup(result))
		return NULL;
	const struct rule *verdict = choose_by_activity(evidence, claim);
	/* A time-out may only have been too short, but a hang is for `stall` to explain. */
	if (!result->measured && (verdict == &rule_latency_bound || verdict == &rule_no_bottleneck))
		return NULL;
	if (result_is_mostly_startup(result))
		describe_startup(result, &claim->message);
	return verdict;
}

const struct rule rule_cpu_bound = { "cpu-bound", .kind = FINDING_VERDICT };
const struct rule rule_gil_bound = { "gil-bound", .kind = FINDING_VERDICT };
const struct rule rule_core_starved = { "core-starved", .kind = FINDING_VERDICT };
const struct rule rule_disk_bound = { "disk-bound", .kind = FINDING_VERDICT };
const struct rule rule_latency_bound = { "latency-bound", .kind = FINDING_VERDICT };
const struct rule rule_link_bound = { "link-bound", .kind = FINDING_VERDICT };
const struct rule rule_one_stream = { "one-stream", .kind = FINDING_VERDICT };
const struct rule rule_slow_consumer = { "slow-consumer", .kind = FINDING_VERDICT };
const struct rule rule_no_bottleneck = { "no-bottleneck", .kind = FINDING_VERDICT };
