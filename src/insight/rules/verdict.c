/* What bounds the run: the CPU, the link, or the wait for responses. */
#include "insight/rules/rule.h"

#define SATURATED 0.8 /* Of the link, or of all cores. */
#define BRIEF_S 0.01  /* Starting any program takes about this long. */
#define DOMINANT 0.7  /* Of the measured time. */
#define MINOR 0.4
#define START_UP_S 0.1 /* In less, the CPU goes to loading the program more than to its job. */
#define SHORT_S 1      /* In less, the scheduler and the handshakes blur the shares. */

enum bound { CPU, LINK, LATENCY, BOUND_COUNT };

struct shares {			/* Of the measured time. */
	double of[BOUND_COUNT]; /* What each explains. They overlap, and CPU may pass 1. */
	double link_used, mbit; /* link_used is NAN if the link's rate is not known. */
	bool local_origin;	/* Unshaped, so that its only limit is this machine's CPU. */
};

/* The time in flight that would remain if bodies and queues took none. */
static double round_trips_s(const struct evidence *evidence)
{
	double total_s = 0;
	array_each(access, &evidence->requests)
		if (access->end_s > access->start_s)
			total_s += access->share_s *
				   fmin(access->wait_s, fmax(evidence->least_wait_s, 0)) /
				   (access->end_s - access->start_s);
	return total_s;
}

static double paused_s(const struct evidence *evidence)
{
	scoped_periods struct periods pauses = { 0 };
	array_each(access, &evidence->requests)
		periods_add(&pauses, access->end_s, access->retry_s);
	return periods_merge(&pauses);
}

static bool origin_lacks(const struct evidence *evidence, const char *first, const char *second)
{
	return evidence_origin(evidence, first) == 0 && evidence_origin(evidence, second) == 0;
}

static struct shares find_shares(const struct evidence *evidence)
{
	const struct result *result = evidence->result;
	double wall_s = evidence->wall_s;
	int64_t down = result->figures.wire_bytes_down, up = result->figures.wire_bytes_up;
	struct shares shares = { .mbit = fmax((double)(down > up ? down : up), 0) * 8e-6 / wall_s };
	shares.link_used = result->link_mbit > 0 ? shares.mbit / result->link_mbit : NAN;
	bool no_link = isnan(shares.link_used) &&
		       origin_lacks(evidence, "bandwidth_mbit", "connection_mbit");
	bool no_latency = origin_lacks(evidence, "latency_ms", "jitter_ms") &&
			  origin_lacks(evidence, "connect_ms", "faults");
	shares.local_origin = no_link && no_latency;

	/* A client that computes is slow to read, so its CPU time is not the network's fault. */
	double cpu_s = fmax(evidence->cpu_s, 0);
	double silent_s =
		evidence->requests.in_flight_s - evidence->receiving_s + paused_s(evidence);
	shares.of[CPU] =
		(isnan(evidence->cpu_s) ? wall_s - evidence->requests.in_flight_s : cpu_s) / wall_s;
	if (!no_link)
		shares.of[LINK] = fmax(shares.link_used, (evidence->receiving_s - cpu_s) / wall_s);
	if (!no_latency)
		shares.of[LATENCY] = fmax(round_trips_s(evidence), silent_s - cpu_s) / wall_s;
	/* With no link to blame, a body that is slow to come is being waited for too. */
	if (no_link && !no_latency && fmax(shares.of[CPU], shares.of[LATENCY]) < MINOR)
		shares.of[LATENCY] =
			fmax(shares.of[LATENCY], (evidence->requests.in_flight_s - cpu_s) / wall_s);
	return shares;
}

static enum bound choose(const struct shares *shares, int64_t cores)
{
	enum bound largest = CPU;
	if (shares->link_used >= SATURATED)
		return LINK;
	if (cores > 0 && shares->of[CPU] >= SATURATED * (double)cores)
		return CPU;
	if (shares->of[LATENCY] >= DOMINANT)
		return LATENCY;
	for (enum bound bound = 0; bound < BOUND_COUNT; bound++)
		largest = shares->of[bound] > shares->of[largest] ? bound : largest;
	return largest;
}

static double percent(double share)
{
	return 100 * fmin(share, 1);
}

static void describe_cpu(const struct evidence *evidence, const struct shares *shares,
			 struct buffer *message)
{
	int64_t cores = evidence->result->cores;
	if (isnan(evidence->cpu_s)) {
		buffer_printf(
			message,
			"Nothing was in flight for %.0f%% of %s. That the client was computing is an estimate: a capture holds no CPU time.",
			percent(shares->of[CPU]), format_seconds(evidence->wall_s).text);
		return;
	}
	buffer_printf(message, "%s of CPU in %s kept %.1f", format_seconds(evidence->cpu_s).text,
		      format_seconds(evidence->wall_s).text, shares->of[CPU]);
	if (cores > 0)
		buffer_printf(message, " of %s", format_count(cores).text);
	buffer_printf(message, " core%s busy%s.", plural(cores),
		      shares->local_origin ? ", shared with the origin" : "");
	if (shares->of[CPU] >= DOMINANT && evidence->wall_s >= START_UP_S)
		buffer_add_text(message, cores > 1 && shares->of[CPU] < 1.2
						 ? " More threads or less work a byte would help."
						 : " More cores or less work a byte would help.");
}

static void describe_link(const struct evidence *evidence, const struct shares *shares,
			  struct buffer *message)
{
	struct amount mbit = format_number(shares->mbit);
	if (isnan(shares->link_used)) {
		buffer_printf(
			message,
			"Data was arriving for %.0f%% of the time, at %s Mbit/s overall. That this is the link's limit is an estimate: give its rate with --link-mbit.",
			percent(evidence->receiving_s / evidence->wall_s), mbit.text);
		return;
	}
	buffer_printf(message, "%s Mbit/s filled %.0f%% of the %s Mbit/s link. %s", mbit.text,
		      percent(shares->link_used), format_number(evidence->result->link_mbit).text,
		      shares->link_used >= SATURATED
			      ? "Only fewer bytes or a faster link would help."
			      : "More requests at once may fill the rest.");
}

static void describe_latency(const struct evidence *evidence, const struct shares *shares,
			     struct buffer *message)
{
	buffer_printf(message, "Waiting for responses took %.0f%% of %s",
		      percent(shares->of[LATENCY]), format_seconds(evidence->wall_s).text);
	if (!isnan(evidence->typical_wait_s))
		buffer_printf(message, ": typically %s each, %s at a time",
			      format_seconds(evidence->typical_wait_s).text,
			      format_number(round(evidence->requests.concurrency * 10) / 10).text);
	buffer_add_text(message, evidence->requests.count > 1
					 ? ". Fewer round trips, or more at once, would help."
					 : ". Only a nearer or quicker server would help.");
}

static void (*const describe[BOUND_COUNT])(const struct evidence *evidence,
					   const struct shares *shares, struct buffer *message) = {
	[CPU] = describe_cpu,
	[LINK] = describe_link,
	[LATENCY] = describe_latency,
};

/* For a bound that is only the largest of the shares. */
static const char *caveat(const struct evidence *evidence, const struct shares *shares)
{
	if (shares->of[CPU] + evidence->requests.in_flight_s / evidence->wall_s >= DOMINANT)
		return " This is only the largest part: no one limit dominates.";
	return evidence->wall_s < SHORT_S
		       ? " So short a run shows no clear limit."
		       : " Most of the time is unexplained: was the run idle, or the machine busy?";
}

static void check_bound(enum bound bound, const struct evidence *evidence, struct claim *claim)
{
	if (!evidence->result->measured)
		return;
	struct shares shares = find_shares(evidence);
	if (choose(&shares, evidence->result->cores) != bound)
		return;
	/* Without requests the time may be a disk's or a sleep's, of which nothing is known. */
	if (!evidence->requests.count &&
	    (evidence->wall_s < BRIEF_S || shares.of[bound] < DOMINANT ||
	     (bound == CPU && isnan(evidence->cpu_s))))
		return;
	describe[bound](evidence, &shares, &claim->message);
	if (shares.of[bound] < MINOR)
		buffer_add_text(&claim->message, caveat(evidence, &shares));
}

static void check_cpu(const struct evidence *evidence, struct claim *claim)
{
	check_bound(CPU, evidence, claim);
}

static void check_link(const struct evidence *evidence, struct claim *claim)
{
	check_bound(LINK, evidence, claim);
}

static void check_latency(const struct evidence *evidence, struct claim *claim)
{
	check_bound(LATENCY, evidence, claim);
}

/* CPU is the largest share of most short or idle runs, simply for want of another. */
static bool cpu_is_faint(const struct result *result)
{
	const struct figures *figures = &result->figures;
	double cores_busy = (figures->user_s + figures->system_s) / figures->wall_s;
	return cores_busy < MINOR || figures->wall_s < (cores_busy >= 1 ? START_UP_S : SHORT_S);
}

const struct rule rule_cpu_bound = { "cpu-bound", check_cpu, FINDING_VERDICT,
				     .is_faint = cpu_is_faint };
const struct rule rule_link_bound = { "link-bound", check_link, FINDING_VERDICT };
const struct rule rule_latency_bound = { "latency-bound", check_latency, FINDING_VERDICT };
