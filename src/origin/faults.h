/*
 * Seeded faults and jitter. A request's fate depends on the seed, on what it asks for and on how
 * often that was asked before, and not on the order in which concurrent requests happen to arrive.
 */
#pragma once

#include "base/fault.h"
#include "base/map.h"
#include "origin/request.h"

#define REDIRECTED_PARAMETER "redirected" /* Marks a request as having had its redirect. */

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
