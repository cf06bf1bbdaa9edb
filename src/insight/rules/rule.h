/* A rule looks for one cause of slowness. docs/diagnosis.md gives its threshold and model. */
#pragma once

#include "base/buffer.h"
#include "base/units.h"
#include "db/load.h"
#include "insight/diagnose.h"
#include "insight/evidence.h"

struct claim {
	struct buffer message; /* The evidence, its cost, what to try. Left empty, all is well. */
	double seconds_lost;   /* Starts as NAN. */
	int64_t bytes_wasted;  /* Starts as UNKNOWN. */
};

struct rule {
	const char *name;
	void (*check)(const struct evidence *evidence, struct claim *claim);
	enum finding_kind kind;

	/* The rest may be left out. */
	bool needs_every_request;   /* It would mislead where unread HTTP/2 hides some. */
	const struct rule *implies; /* A verdict that would only say the same again. */
	/* Of a verdict: whether it says little of this run, which lacks its ledger. */
	bool (*is_faint)(const struct result *result);
	/* Stores what shows only beside the batch's other runs, but nothing twice. */
	int (*check_batch)(struct db *db, const struct selection *batch, struct error *err);
};

/* The verdicts, of which a run gets at most one. */
extern const struct rule rule_cpu_bound, rule_link_bound, rule_latency_bound;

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
