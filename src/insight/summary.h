/* Runs grouped by case and parameters, keeping only the few numbers that tables need. */
#pragma once

#include "db/load.h"
#include "insight/statistics.h"

struct sample {
	int64_t run_id, repeat;
	enum status status;
	bool counts;			/* Its figures belong in statistics: see result_counts. */
	bool expected;			/* Its status is not ok, and the case said so. */
	uint8_t certainty[BASIS_COUNT]; /* Each an enum certainty. */
	/* Most figures are unknown or 0. These have a bit for each, and only the rest are kept. */
	uint32_t known, kept;
	double *values;
};

struct remark { /* See REMARK_PREFIX. */
	const char *name, *text;
	int64_t run_id;
	bool is_breach; /* Of a budget, so that the batch failed. */
};

struct group { /* The summary owns the text. */
	const char *suite, *case_name, *params;
	const char *machine;
	ARRAY(struct sample) samples; /* In the order run. */
	ARRAY(struct remark) remarks; /* The first of each name. */
	size_t counted;		      /* How many of them count. */
	bool measures_phase;	      /* Rather than the whole process. */
};

struct summary {		    /* All zeros is empty. */
	ARRAY(struct group) groups; /* In the order first seen; each machine's runs apart. */
	struct map index, strings;
};

/* Ok, or crashed after what is measured had finished; never a warm-up, nor a run that a mirror
 * had to fetch for. */
bool result_counts(const struct result *result);
double sample_value(const struct sample *sample, enum figure_id figure); /* NAN if unknown. */

void summary_add(struct summary *summary, const struct result *result);
int summary_load(struct summary *summary, struct db *db, const struct selection *selection,
		 struct error *err);
void summary_free(struct summary *summary);
#define scoped_summary __attribute__((cleanup(summary_free)))

/* These use the samples that count or, where none does, whatever the others saw. */
void group_values(const struct group *group, enum figure_id figure, struct numbers *values);
double group_median(const struct group *group, enum figure_id figure);
double group_spread(const struct group *group, enum figure_id figure);
enum certainty group_certainty(const struct group *group, enum basis basis); /* The worst. */
const struct sample *group_typical(const struct group *group); /* Nearest the median time. */

struct doubts {
	const struct sample *slow_first; /* Or NULL. */
	const struct sample *farthest;	 /* Of the other outliers, or NULL. */
	size_t outliers;
};
struct doubts group_doubts(const struct group *group);
