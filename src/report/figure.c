#include "report/figure.h"

#include <stdio.h>

#define NOTABLE_CPU_S 0.1 /* Less goes to starting any program. */

const char *figure_sign(enum certainty certainty)
{
	static const char *const signs[] = {
		[CERTAINTY_EXACT] = "",
		[CERTAINTY_ESTIMATE] = "~",
		[CERTAINTY_LOWER_BOUND] = "≥",
	};
	return signs[certainty];
}

struct amount figure_text(enum figure_id figure, double value, enum certainty certainty)
{
	struct amount plain = figure_format(figure, value), out;
	if (!(value >= 0))
		return plain;
	snprintf(out.text, sizeof out.text, "%.3s%.40s", figure_sign(certainty), plain.text);
	return out;
}

struct amount figure_of_result(enum figure_id figure, const struct result *result)
{
	return figure_text(figure, result_figure(result, figure),
			   result_certainty(result, figure_table[figure].basis));
}

struct amount figure_of_group(enum figure_id figure, const struct group *group)
{
	return figure_text(figure, group_median(group, figure),
			   group_certainty(group, figure_table[figure].basis));
}

struct amount figure_ratio(double ratio)
{
	struct amount out;
	int decimals = ratio < 9.995 ? 2 : ratio < 99.95 ? 1 : 0;
	snprintf(out.text, sizeof out.text, "%.*f×", decimals, ratio);
	return out;
}

static void see(struct figure_columns *columns, enum figure_id figure, double value)
{
	columns->known[figure] |= !isnan(value);
	bool is_trifle = figure == FIGURE_CPU_TIME && value < NOTABLE_CPU_S &&
			 columns->most_rank != RANKS_OF_ONE_RUN;
	columns->used[figure] |= value > 0 && !is_trifle;
}

void figure_columns_see_group(struct figure_columns *columns, const struct group *group)
{
	columns->rows++;
	for (enum figure_id figure = 0; figure < FIGURE_COUNT; figure++)
		see(columns, figure, group_median(group, figure));
}

void figure_columns_see_phase(struct figure_columns *columns, const struct figures *phase)
{
	columns->rows++;
	for (enum figure_id figure = 0; figure < FIGURE_COUNT; figure++)
		see(columns, figure, phase_figure(phase, figure));
}

bool figure_columns_has(const struct figure_columns *columns, enum figure_id figure)
{
	int rank = figure_table[figure].rank;
	if (!rank || rank > columns->most_rank)
		return false;
	switch (figure) {
	case FIGURE_REQUESTS: /* A lone run that read nothing at all says so. */
		return columns->used[figure] ||
		       (columns->known[figure] && columns->rows == 1 &&
			!columns->used[FIGURE_FILE_READS] && !columns->used[FIGURE_FILE_WRITES]);
	case FIGURE_BODY_BYTES_DOWN: /* It stands in for the packets' bytes, which need root. */
		return columns->used[figure] && !columns->used[FIGURE_BYTES_DOWN];
	case FIGURE_DISK_BYTES: /* Beside what was read, a 0 says that the page cache had it all. */
		return columns->known[figure] && columns->used[FIGURE_FILE_READS];
	default:
		return columns->used[figure];
	}
}

enum figure_id figure_columns_from(const struct figure_columns *columns, enum figure_id figure)
{
	while (figure < FIGURE_COUNT && !figure_columns_has(columns, figure))
		figure++;
	return figure;
}

struct table_column *figure_add_column(struct table *table, enum figure_id figure)
{
	struct table_column *column =
		table_column(table, figure_table[figure].heading, ALIGN_RIGHT);
	column->spare = figure_table[figure].rank;
	return column;
}
