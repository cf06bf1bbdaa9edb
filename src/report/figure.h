/* Figures as every table spells and chooses them. page/format.js spells them for the page. */
#pragma once

#include <limits.h>

#include "base/units.h"
#include "insight/summary.h"
#include "report/table.h"

const char *figure_sign(enum certainty certainty); /* "", "~" or "≥" */
/* With a sign where it is not exact; "-" for NAN. */
struct amount figure_text(enum figure_id figure, double value, enum certainty certainty);
struct amount figure_of_result(enum figure_id figure, const struct result *result);
struct amount figure_of_group(enum figure_id figure, const struct group *group); /* Its median. */
struct amount figure_ratio(double ratio); /* Of two times: "6.54×" */

/* The highest rank of figure that each kind of table has room for. */
enum { RANKS_OF_COMPARISON = 9, RANKS_OF_OVERVIEW = 13, RANKS_OF_ONE_RUN = INT_MAX };

/* A table has a column for each figure that one of its rows has something in. */
struct figure_columns { /* Set `most_rank`, and show it every row. */
	int most_rank;
	size_t rows;
	bool known[FIGURE_COUNT], used[FIGURE_COUNT];
};

void figure_columns_see_group(struct figure_columns *columns, const struct group *group);
void figure_columns_see_phase(struct figure_columns *columns, const struct figures *phase);
bool figure_columns_has(const struct figure_columns *columns, enum figure_id figure);
/* The first that it has from `figure` on, or FIGURE_COUNT. */
enum figure_id figure_columns_from(const struct figure_columns *columns, enum figure_id figure);
#define figure_columns_each(figure, columns)                                                 \
	for (enum figure_id figure = figure_columns_from(columns, 0); figure < FIGURE_COUNT; \
	     figure = figure_columns_from(columns, figure + 1))
struct table_column *figure_add_column(struct table *table, enum figure_id figure);
