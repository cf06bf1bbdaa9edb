/* One run, with every placeholder expanded: all that the runner needs. */
#pragma once

#include "base/strlist.h"
#include "record/figures.h"

struct planned_run { /* Owns all that it points to. */
	struct strlist command;
	struct strlist setup, teardown; /* Commands around the run; either may be empty. */
	struct strlist env;		/* NAME=VALUE, over the user's own variables. */
	struct strlist cold;		/* Files or folders to drop from the page cache first. */
	char *measure;			/* A phase; NULL measures the whole run. */
	char *checksum;			/* What the case must mark, in hex; NULL for no check. */
	char *origin_ca_file;		/* A private authority that the case must trust, or NULL. */
	char *steering_path;		/* If the origin is a mirror: see base/steering.h. */
	int origin_port;		/* Of the embedded origin; 0 without one. */
	double timeout_s;		/* 0 for none. */
	double setup_timeout_s;		/* Also of the teardown; 0 for the same as timeout_s. */
	int64_t memory_limit_bytes;	/* 0 for none. */
};

void planned_run_free(struct planned_run *run);
