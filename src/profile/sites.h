/* The places in the user's code at which threads are found, and what is charged to each. */
#pragma once

#include "process/python.h"
#include "profile/tally.h"

#define SITES_MAX 10000 /* In one run; a thread at any further site counts as being at none. */

struct site {
	const char *name;
	struct tally wall_s;
	int64_t last_look; /* In which it was charged: threads at one line share its time. */
	int64_t requests, bytes;
	int64_t peak_growth_bytes, largest_rise_bytes;
};

struct sites {		    /* All zeros is empty. */
	char *folder;	    /* Files within it are named relative to it; may be NULL. */
	struct map by_name; /* A name gives its struct site. */
	struct map files;   /* A Python file's path gives whose it is. */
};

/* What the user's line is doing, by the Python frames within it. */
enum callee {
	CALLS_NO_PYTHON, /* It computes, or calls compiled code directly. */
	CALLS_HELPER,	 /* The standard library, or a package for arithmetic. */
	CALLS_PACKAGE,	 /* Any other package, which may well read data. */
	CALLS_WORKERS,	 /* It has handed work to other threads or processes. */
};

struct place {
	struct site *site; /* NULL outside the user's code. */
	enum callee callee;
};

/*
 * The place of the thread whose innermost frame this is. `owns_command` says that code given with
 * -c or on stdin is the user's, and not that of a helper which a library has started.
 */
struct place sites_find_python(struct sites *sites, struct python *python, uint64_t frame,
			       bool owns_command);
struct site *sites_named(struct sites *sites, const char *name); /* NULL past the limit. */
void sites_free(struct sites *sites);
