/* A variant's keys, expanded, checked and turned into C values. */
#pragma once

#include "record/planned_run.h"
#include "record/result.h"
#include "suite/expand.h"

struct case_settings {
	struct planned_run run;
	int64_t repeat, warmup;
	char *skip;			 /* The reason. When set, nothing else was read. */
	const char *expect;		 /* A status's name, or NULL. */
	struct strlist checksum_command; /* Prints the checksum to expect. */
	struct strlist budgets;		 /* COLUMN=MAX */

	/* These are set only where a placeholder calls for them. */
	char *data;		       /* The `data` object, as JSON. */
	char *root;		       /* The user's folder to serve in its place. */
	char *origin;		       /* The `origin` object, as JSON. */
	struct strlist origin_options; /* The same for `netbench serve`. */
	char *mirror; /* The folder from which the origin answers for every server. */
	bool tls, offline;
	double link_mbit; /* NAN where the origin does not limit it. */
};

/* Refuses a case that has a key which is not known, or has one twice. */
int settings_check_case_keys(const struct suite *suite, const cJSON *node, struct error *err);

/*
 * Overwrites `settings`, which the caller frees even after an error. Errors give file and line.
 * Keys of the origin that are `given`, as KEY=VALUE, win over the suite's.
 */
int settings_read(const struct variant *variant, struct places places, const struct strlist *given,
		  struct case_settings *settings, struct error *err);
void settings_free(struct case_settings *settings);
#define scoped_settings __attribute__((cleanup(settings_free)))
