/* Brings result files into the database: all of them or none, and no run twice. */
#pragma once

#include "base/strlist.h"
#include "db/db.h"

/* What one file brought. */
struct import_tally {
	/* netbench, asv, nwb or driver; NULL if it is not meant to hold runs. */
	const char *format;
	int64_t added, updated, known;	       /* Runs. */
	int64_t first_batch_id, last_batch_id; /* Of the batches that changed, or UNKNOWN. */
};

struct import {
	const char *db_path; /* As for db_open. */
	const char *label;   /* For the batches that are added; NULL leaves them their own. */
	struct db *db;	     /* Opened once there is something to store. */
	ARRAY(struct import_tally) tallies; /* One for each path. */
};

/* Never changes the files. The error names the file that it is about. */
int import_files(struct import *import, const struct strlist *paths, struct error *err);
void import_free(struct import *import);
#define scoped_import __attribute__((cleanup(import_free)))
