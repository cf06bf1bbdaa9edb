/*
 * A batch that is being run.
 *
 * For each step of the plan, the testbed prepares the case's data and origin, and the run is stored
 * as `running`. The runner then measures it, the rules add their findings, and the result replaces
 * that row. So a batch that is killed leaves a row for its last run, and can be resumed.
 */
#pragma once

#include "batch/progress.h"
#include "batch/testbed.h"
#include "db/store.h"

struct session { /* Fill the first three, and leave the rest zero. */
	struct db *db;
	struct testbed *testbed;
	double link_mbit; /* From the user; 0 if not told. */

	struct batch batch;
	struct progress progress;
	struct result unstored; /* A finished run that the database refused, if has_unstored. */
	bool has_unstored;
	bool has_gap;	       /* A run was interrupted, as by Ctrl-Z, and the batch went on. */
	struct error obstacle; /* The last reason why a run's data or origin could not be had. */
};

void session_free(struct session *session);
#define scoped_session __attribute__((cleanup(session_free)))

/* Adds a new batch, or with a `resumed_id` other than UNKNOWN takes over that one. */
int session_begin(struct session *session, const char *kind, const char *label,
		  const struct plan *plan, int64_t resumed_id, struct error *err);

/* Makes the plan's runs that the batch lacks; returns early if interrupted. */
int session_run_plan(struct session *session, const struct plan *plan, struct error *err);

/* Makes and stores one run that is ready, whose identity is in `result`. */
int session_run(struct session *session, const struct case_settings *settings,
		struct result *result, struct error *err);
