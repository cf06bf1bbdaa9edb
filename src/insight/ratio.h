/* How much larger one set of times is than another, whatever their distribution. */
#pragma once

#include "insight/statistics.h"

#define RATIO_BEYOND_NOISE 1.5 /* Even a single run a side rarely gives this by chance. */

struct ratio {
	double estimate;   /* Hodges-Lehmann: the median ratio over all pairs. NAN without one. */
	double low, high;  /* What the rank test cannot reject; NAN with too few runs. */
	double confidence; /* Of the interval: 0.95, or 0.9 where the runs allow no more. */
	double p;	   /* Of the two-sided Mann-Whitney test; NAN with too few runs. */
};

/* Of `after` to `before`. Leaves out values that are not above 0. Takes O(n log n). */
struct ratio ratio_between(const struct numbers *before, const struct numbers *after);

enum change {
	CHANGE_UNKNOWN, /* A side has no time. */
	CHANGE_TOO_FEW,
	CHANGE_NONE,
	CHANGE_SMALL, /* Real, but within the threshold. */
	CHANGE_FASTER,
	CHANGE_SLOWER,
};

/* `threshold` is a share: 0.1 lets a ratio of 1.1 pass. */
enum change ratio_classify(const struct ratio *ratio, double threshold);
