/* A rule looks for one cause of slowness. docs/diagnosis.md gives each one's threshold and model.
 */
#pragma once

#include "base/buffer.h"
#include "base/units.h"
#include "db/load.h"
#include "insight/evidence.h"

struct claim {
	const char *rule;      /* Starts as the rule's name. */
	struct buffer message; /* The evidence, its cost, what to try. Left empty, all is well. */
	double seconds_lost;   /* Starts as NAN. */
	int64_t bytes_wasted;  /* Starts as UNKNOWN. */
};

struct rule {
	const char *name;
	void (*check)(const struct evidence *evidence, struct claim *claim);
	bool needs_every_request; /* It would mislead where unread HTTP/2 hides some. */
};

extern const struct rule rule_amplification, rule_duplicate, rule_ignored_errors, rule_memory,
	rule_missing_probes, rule_no_keepalive, rule_range_ignored, rule_redirects, rule_retries,
	rule_serial, rule_stall, rule_tiny_reads, rule_verdict;

/* The half of rule_memory that holds a run against its case's other parameters. */
int rule_memory_check_batch(struct db *db, const struct selection *batch, struct error *err);

/* Whether `count` is at least `least`, and at least that share of the requests. */
static inline bool is_common(const struct evidence *evidence, int64_t count, int64_t least,
			     double share)
{
	return count >= least && (double)count >= share * (double)evidence->calls.count;
}

static inline struct amount format_calls(const struct evidence *evidence)
{
	return format_count((int64_t)evidence->calls.count);
}
