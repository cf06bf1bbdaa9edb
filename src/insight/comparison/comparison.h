/* What changed between two selections of runs, A and B, and why. Nothing here prints. */
#pragma once

#include "insight/comparison/gate.h"
#include "insight/ratio.h"
#include "insight/summary.h"

#define DEFAULT_THRESHOLD_PERCENT 10

enum { SIDE_A, SIDE_B, SIDE_COUNT };

static inline const char *side_name(int side)
{
	return side == SIDE_A ? "A" : "B";
}

struct trouble {
	char *text;
	int64_t run_id; /* One that shows it. */
	bool is_new;	/* B is worse; else it is mended, or both sides have it. */
};

struct pair { /* One case and combination, on both sides. */
	const struct group *groups[SIDE_COUNT];
	struct ratio time;
	enum change change;
	ARRAY(struct trouble) troubles;
	char *explanation;	 /* A few sentences; NULL if there is nothing to explain. */
	struct strlist findings; /* Those that came or went. */
	struct strlist stacks;	 /* Where the sampled stacks part, as lines. */
};

struct comparison {
	const char *selectors[SIDE_COUNT];
	double threshold; /* A share: 0.1 lets B take 1.1 times as long. */
	ARRAY(struct gate) gates;
	struct summary sides[SIDE_COUNT];
	ARRAY(struct pair) pairs; /* In A's order. */
	ARRAY(const struct group *) unpaired[SIDE_COUNT];
	struct strlist differences; /* Of versions, settings and machines: "zarr 2.10.3 → 2.11.3" */
};

/*
 * Fills in a comparison that has its selectors, threshold and gates, and is otherwise all zeros.
 * Selectors that share no case are bad input. Free it even after an error.
 */
int comparison_load(struct comparison *comparison, struct db *db, struct error *err);
void comparison_free(struct comparison *comparison);
#define scoped_comparison __attribute__((cleanup(comparison_free)))

bool pair_has_regressed(const struct pair *pair); /* Slower past the threshold, or new trouble. */
