/* Small ranges so near each other that one request could have brought them all. */
#include "insight/extents.h"
#include "insight/rules/rule.h"

#define SMALL_BYTES 65536
#define NEAR_BYTES 16384
#define MERGED_BYTES 8388608 /* The most that one request is expected to ask for. */
#define LEAST_REQUESTS 16
#define LEAST_SHARE 0.25

static bool is_small(const struct call *call)
{
	return call->bytes < SMALL_BYTES && call->request->range;
}

/* Spares most runs the sorting. */
static bool has_many_small(const struct evidence *evidence)
{
	int64_t count = 0;
	array_each(call, &evidence->calls)
		count += is_small(call);
	return is_common(evidence, count, LEAST_REQUESTS, LEAST_SHARE);
}

/* Joining a request to another saves its wait, but not its bytes. */
static double waiting_share_s(const struct call *call)
{
	double duration_s = call->end_s - call->start_s;
	return duration_s > 0 ? call->share_s * call->wait_s / duration_s : 0;
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	scoped_extents struct extents extents = { 0 };
	int64_t spared = 0, merged = 0, bytes = 0;
	double lost_s = 0;
	const struct extent *first = NULL; /* Of the request that the next could join. */
	bool joined = false;
	if (!has_many_small(evidence))
		return;
	extents_gather(&extents, evidence);
	array_each(extent, &extents) {
		if (extent->end <= extent->reached) /* A duplicate. */
			continue;
		if (!first || first->object != extent->object || !is_small(extent->call) ||
		    extent->start - extent->reached > NEAR_BYTES ||
		    extent->end - first->start > MERGED_BYTES) {
			first = is_small(extent->call) ? extent : NULL;
			joined = false;
			continue;
		}
		merged += !joined;
		bytes += extent->call->bytes + (joined ? 0 : first->call->bytes);
		joined = true;
		spared++;
		lost_s += waiting_share_s(extent->call);
	}
	if (!is_common(evidence, spared, LEAST_REQUESTS, LEAST_SHARE))
		return;
	claim->seconds_lost = lost_s;
	buffer_printf(
		&claim->message,
		"%s neighbouring ranges of about %s could have been %s request%s; about %s lost. Coalesce them, or read through a block cache.",
		format_count(spared + merged).text,
		format_bytes((double)bytes / (double)(spared + merged)).text,
		format_count(merged).text, plural(merged), format_seconds(lost_s).text);
}

const struct rule rule_tiny_reads = { "tiny-reads", check, FINDING_WASTE };
