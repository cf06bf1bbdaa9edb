/* How to reach again what a stored run read: its origin, its variables and its URLs' secrets. */
#pragma once

#include "batch/testbed.h"
#include "db/db.h"
#include "record/access.h"

struct revisit { /* Start from zeros; free it even after an error. */
	const struct result *original;
	const struct testbed *testbed;
	struct case_settings settings; /* The run's; empty if it had no plan. */
	struct strlist secrets;	       /* NAME=VALUE */
	struct map referrers; /* From the identity of a URL to the one that redirected there. */
};

void revisit_open(struct revisit *revisit, const struct result *original); /* With its ledger. */
/*
 * Starts the run's origin again, if it had one. `given` holds NAME=VALUE for what was stored
 * redacted; a parameter that would be ignored is refused.
 */
int revisit_prepare(struct revisit *revisit, struct db *db, struct testbed *testbed,
		    const struct strlist *given, struct error *err);
void revisit_free(struct revisit *revisit);
#define scoped_revisit __attribute__((cleanup(revisit_free)))

/* The URL that the program itself asked for: this one, or the first that redirected to it. */
const char *revisit_first_url(const struct revisit *revisit, const char *url);

/* Once prepared: appends a stored URL as it has to be asked for now. -1 if a secret is lacking. */
int revisit_add_url(const struct revisit *revisit, struct buffer *out, const char *url,
		    struct error *err);
