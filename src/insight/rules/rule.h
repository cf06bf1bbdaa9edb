/* A rule looks for one cause of slowness. docs/diagnosis.md gives its threshold and model. */
#pragma once

#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "db/load.h"
#include "insight/block_plan.h"
#include "insight/diagnose.h"
#include "insight/evidence.h"
#include "insight/remedies.h"

#define HDF5_SIEVE_BYTES 65536 /* Its buffer for a dataset without chunks. */
#define READ_AHEAD_BYTES (1 << 20)

struct claim {
	struct buffer message; /* What happened and its cost, why, what to do; or empty. */
	double seconds_lost;   /* Starts as NAN. */
	int64_t bytes_wasted;  /* Starts as UNKNOWN. */
	ARRAY(const struct access *) cited;
	bool explains;	  /* Starts as its rule's. */
	const char *site; /* For a claim that is not about accesses; it wins over theirs. */
};

/* Counts the access among those that the claim is about, which give the finding its site. */
void claim_cite(struct claim *claim, const struct access *access);
/* The site with over half of their bytes if the claim has wasted any, else of their time; or NULL.
 */
const char *claim_site(const struct claim *claim);

struct rule {
	const char *name;
	void (*check)(const struct evidence *evidence, struct claim *claim);
	enum finding_kind kind;

	/* The rest may be left out. */
	/* Looks for the same cause in the data files, and so may add a second finding. */
	void (*check_files)(const struct evidence *evidence, struct claim *claim);
	bool needs_every_request; /* It would mislead where unread HTTP/2 hides some. */
	bool explains; /* Its finding accounts for the requests it cites: later rules skip them. */
	bool ignores_requests;	    /* It is exact even where they could not be read. */
	const struct rule *implies; /* A verdict that would only say the same again. */
	/* Stores what shows only beside the batch's other runs, but nothing twice. */
	int (*check_batch)(struct db *db, const struct selection *batch, struct error *err);
};

/* The verdicts, of which a run gets at most one. They have no `check`: see verdict.h. */
extern const struct rule rule_cpu_bound, rule_gil_bound, rule_core_starved, rule_disk_bound,
	rule_latency_bound, rule_link_bound, rule_one_stream, rule_slow_consumer,
	rule_no_bottleneck;

bool result_is_replay(const struct result *result);

/* Whether `count` is at least `least`, and at least that share of the requests. */
bool is_common(const struct evidence *evidence, int64_t count, int64_t least, double share);
/* Files are often so quick that a wasteful pattern costs nothing. Whether this much time matters.
 */
bool is_notable_loss(const struct evidence *evidence, double lost_s);

/* Ends the sentence on what happened: ", which cost about 1.2 s. " */
void claim_cost(struct claim *claim, double lost_s);
/* The cited access with the commonest object. There must be one. */
const struct access *claim_example(const struct claim *claim);
/* Appends the advice to read that access's object in the plan's blocks. */
void advise_blocks(const struct evidence *evidence, const struct block_plan *plan,
		   const struct access *example, struct claim *claim);
/* The size to advise for a cache of chunks that take so many bytes in the file. */
int64_t chunk_cache_bytes(int64_t stored_bytes);
/* Whether the request for the object's header, which is a few bytes, brought a large block. */
bool reads_ahead(const struct evidence *evidence, int64_t object);
/* The time that its TCP and TLS handshakes took. */
double connection_setup_s(const struct evidence *evidence, const struct connection *connection);

struct amount format_requests(const struct evidence *evidence);
/* Short enough for a sentence. */
struct hint short_name(const struct access *access);
struct hint short_path(const char *path);
