/* The places in the user's code at which threads are found, and what is charged to each. */
#pragma once

#include "process/user_code.h"
#include "profile/tally.h"

#define SITES_MAX 10000 /* In one run; a thread at any further site counts as being at none. */

struct site {
	const char *name;
	const char *path; /* Of its source file, or NULL. */
	int line;
	struct tally wall_s;
	int64_t last_look; /* In which it was charged: threads at one line share its time. */
	int64_t requests, bytes;
	int64_t peak_growth_bytes, largest_rise_bytes;
};

struct sites {		    /* All zeros is empty. */
	struct map by_name; /* A name gives its struct site. */
	struct user_code code;
};

struct place {
	struct site *site; /* NULL outside the user's code. */
	enum callee callee;
	bool is_guess; /* The thread may have moved since it was seen there. */
};

/* The arguments are those of user_code_find. */
struct place sites_find_python(struct sites *sites, struct python *python, uint64_t frame,
			       bool owns_command);
struct site *sites_named(struct sites *sites, const char *name); /* NULL past the limit. */
/* Its line of source, redacted, trimmed and shortened; or NULL. The caller frees it. */
char *site_source(const struct site *site);
void sites_free(struct sites *sites);
