/* A rule looks for one cause of slowness. docs/diagnosis.md gives its threshold and model. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "db/load.h"
#include "insight/diagnose.h"
#include "insight/evidence.h"

struct claim {
	struct buffer message; /* The evidence, its cost, what to try. Left empty, all is well. */
	double seconds_lost;   /* Starts as NAN. */
	int64_t bytes_wasted;  /* Starts as UNKNOWN. */
	struct map sites;      /* See claim_cite. */
};

/* Counts the access among those that the claim is about, which give the finding its site. */
void claim_cite(struct claim *claim, const struct access *access);
/* The site of more than half of those that have one, or NULL. */
const char *claim_site(const struct claim *claim);

struct rule {
	const char *name;
	void (*check)(const struct evidence *evidence, struct claim *claim);
	enum finding_kind kind;

	/* The rest may be left out. */
	/* Looks for the same cause in the data files, and so may add a second finding. */
	void (*check_files)(const struct evidence *evidence, struct claim *claim);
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
bool is_common(const struct evidence *evidence, int64_t count, int64_t least, double share);
/* Files are often so quick that a wasteful pattern costs nothing. Whether this much time matters.
 */
bool is_notable_loss(const struct evidence *evidence, double lost_s);

struct amount format_requests(const struct evidence *evidence);
/* Short enough for a sentence. */
struct hint short_name(const struct access *access);
struct hint short_path(const char *path);
