/* Requests that each pay the whole latency, because none overlaps another. */
#include "insight/rules/rule.h"

#define LEAST_REQUESTS 8
#define LEAST_WAIT_S 0.001
#define LEAST_SHARE 0.2	     /* Of the measured time. */
#define CURED_CONCURRENCY 32 /* What the estimate takes a concurrent reader to reach. */
#define LONGEST_WAITS 10     /* In typical waits; what is beyond is a stall. */
#define LEAST_RANGES 4	     /* For each object, to count as a walk through files. */

/* No concurrency makes a run shorter than its link or its cores allow. */
static double floor_s(const struct evidence *evidence)
{
	const struct result *result = evidence->result;
	double link_s = result->link_mbit > 0
				? (double)evidence->requests.bytes_read * 8e-6 / result->link_mbit
				: 0;
	return fmax(link_s, evidence->cpu_s / fmax((double)result->cores, 1));
}

enum pattern { SEPARATE_OBJECTS, ZARR_METADATA, RANGES_OF_FILES };

static enum pattern pattern_of(const struct claim *claim)
{
	scoped_map struct map objects = { 0 };
	size_t metadata = 0, ranges = 0, half = claim->cited.count / 2;
	array_each(each, &claim->cited) {
		const struct access *access = *each;
		metadata += access->kind != ACCESS_WRITE && access_is_zarr_metadata(access);
		if (access->request->range) {
			map_put(&objects, &access->object, sizeof access->object);
			ranges++;
		}
	}
	if (ranges > half && ranges >= LEAST_RANGES * objects.count)
		return RANGES_OF_FILES;
	return metadata > half ? ZARR_METADATA : SEPARATE_OBJECTS;
}

static void advise(const struct evidence *evidence, double lost_s, struct claim *claim)
{
	enum pattern pattern = pattern_of(claim);
	const struct access *example = claim_example(claim);
	struct block_plan plan = { 0 };
	/* Larger blocks are for a library that is known to be unable to overlap these reads. */
	if (pattern == RANGES_OF_FILES &&
	    remedy_knows_library(evidence, NEED_OVERLAP, example->name))
		plan = block_plan_find(evidence);
	if (pattern == ZARR_METADATA) {
		claim_cost(claim, lost_s);
		buffer_add_text(&claim->message, "Most were for Zarr's small metadata files. ");
		remedy_add(&claim->message, evidence, NEED_CONSOLIDATED_METADATA, NULL, NO_VALUES);
	} else if (block_plan_pays(&plan)) {
		claim_cost(claim, fmin(lost_s, plan.saved_s));
		buffer_printf(&claim->message, "Most were for nearby parts of files such as %s. ",
			      short_name(example).text);
		advise_blocks(evidence, &plan, example, claim);
	} else {
		claim_cost(claim, lost_s);
		/* The first request is often for metadata, which says less of the format. */
		if (pattern == SEPARATE_OBJECTS)
			example = claim->cited.items[claim->cited.count / 2];
		remedy_add(&claim->message, evidence, NEED_OVERLAP, example->name, NO_VALUES);
		if (remedy_knows_library(evidence, NEED_OVERLAP, example->name))
			return;
		if (example->kind == ACCESS_READ)
			buffer_add_text(&claim->message,
					" 'netbench replay' shows what that would save.");
		if (pattern == RANGES_OF_FILES)
			buffer_add_text(
				&claim->message,
				" If they do depend on each other, only larger ranges can help.");
	}
}

/* A listing's pages, a redirect and a dropped stream each have to precede what follows them. */
static bool could_overlap(const struct evidence *evidence, const struct access *access)
{
	return access->alone && access_is_answered(access) && access->kind != ACCESS_LISTING &&
	       access->outcome != OUTCOME_REDIRECTED && access->outcome != OUTCOME_ABANDONED &&
	       !evidence_explains(evidence, access);
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	double waited_s = 0;
	array_each(access, &evidence->requests)
		if (could_overlap(evidence, access)) {
			claim_cite(claim, access);
			waited_s += fmin(access_server_wait_s(access),
					 LONGEST_WAITS * evidence->typical_wait_s);
		}
	int64_t count = (int64_t)claim->cited.count;
	if (count < LEAST_REQUESTS || waited_s < LEAST_WAIT_S * (double)count)
		return;
	double lost_s = fmin(waited_s * (1 - 1 / fmin((double)count, CURED_CONCURRENCY)),
			     evidence->wall_s - floor_s(evidence));
	if (lost_s < LEAST_SHARE * evidence->wall_s)
		return;
	if (count < (int64_t)evidence->requests.count)
		buffer_printf(&claim->message, "%s of ", format_count(count).text);
	buffer_printf(
		&claim->message, "%s requests went one at a time, each waiting %s for the server",
		format_requests(evidence).text, format_seconds(waited_s / (double)count).text);
	advise(evidence, lost_s, claim);
}

const struct rule rule_serial = { "serial", check, FINDING_WASTE, .needs_every_request = true,
				  .implies = &rule_latency_bound };
