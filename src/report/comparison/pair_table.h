/* The table of a comparison: a row for each pair. */
#pragma once

#include "base/units.h"
#include "insight/comparison/comparison.h"
#include "report/table.h"

void pair_labels(const struct comparison *comparison,
		 struct strlist *names); /* Appends one each. */
/* `labels` are those. The figures beside the time go in a table of their own. */
void pair_table_times(struct table *table, const struct comparison *comparison,
		      const struct strlist *labels);
/* Left without columns if no figure is known. */
void pair_table_figures(struct table *table, const struct comparison *comparison,
			const struct strlist *labels);

struct amount pair_factor(const struct pair *pair); /* "12.6× slower", "14% faster" */
enum tone pair_tone(const struct pair *pair);
/* How it changed and why; NULL if there is nothing to say. The caller frees it. */
char *pair_sentence(const struct pair *pair);
