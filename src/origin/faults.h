/*
 * Seeded faults and jitter. A request's fate depends on the seed, on what it asks for and on how
 * often that was asked before, and not on the order in which concurrent requests happen to arrive.
 */
#pragma once

#include "base/map.h"
#include "origin/request.h"

#define REDIRECTED_PARAMETER "redirected" /* Marks a request as having had its redirect. */

enum fault {
	/* Failures: a request meets one at most. */
	FAULT_ERROR_503,
	FAULT_ERROR_429,
	FAULT_RESET,
	FAULT_STALL,
	FAULT_TRUNCATE,
	/* Habits of a server, each drawn by itself for requests that do not fail. */
	FAULT_REDIRECT,
	FAULT_IGNORE_RANGE,
	FAULT_CLOSE,
	FAULT_COUNT,
};
extern const char *const fault_names[FAULT_COUNT];

struct faults { /* All zeros is none. */
	int64_t seed;
	int64_t jitter_ns;
	double shares[FAULT_COUNT];
	struct map attempts; /* A request's hash → how often it came. */
};

struct fate {
	bool has[FAULT_COUNT];
	int64_t jitter_ns;
};

int faults_add(struct faults *faults, const char *name_and_share, struct error *err);
struct fate faults_draw(struct faults *faults, const struct request *request);
void faults_free(struct faults *faults);
