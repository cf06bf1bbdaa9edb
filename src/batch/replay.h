/* A stored run's GET and HEAD requests again, through the native reader, as a run of their own. */
#pragma once

#include "batch/session.h"

struct replay_options {
	int64_t concurrency; /* 0 leaves it to the reader. */
	bool coalesce;
	struct strlist params; /* NAME=VALUE, for what was stored redacted. */
	const char *label;
};

struct replay_counts {
	size_t taken;	 /* Of the original's requests. */
	size_t left_out; /* Of other methods, or unreadable. */
	size_t sent;	 /* After coalescing. */
};

/* `original` needs its ledger. `replayed` comes from result_init, and is stored in a new batch. */
int replay_run(struct session *session, const struct result *original,
	       const struct replay_options *options, struct result *replayed,
	       struct replay_counts *counts, struct error *err);
