/*
 * A row for each case and combination, with a bar for its median and a dot for each run. Where
 * selectors hold the same case, their bars stand together in the row, each in its own colour.
 */
#include "report/bar_chart.h"

#include <stdio.h>

#include "base/text.h"
#include "record/params.h"
#include "report/figure.h"
#include "report/labels.h"

#define MOST_BARS 200
#define MOST_DOTS 50 /* On one bar. */
#define LABEL_MOST_COLUMNS 60
#define MOST_TICKS 6
/* In points. */
#define FONT 9
#define CHARACTER_WIDTH 5.2
#define PLOT_WIDTH 260
#define VALUE_WIDTH 75
#define BAR_HEIGHT 12
#define GAP 6
#define AXIS_HEIGHT 34

/* The palette of Okabe and Ito, which colour-blind readers can tell apart. */
static const char *const colours[] = { "#56b4e9", "#e69f00", "#009e73", "#cc79a7",
				       "#0072b2", "#d55e00", "#f0e442", "#999999" };

struct bar {
	const struct group *group;
	size_t row, series;
};

struct chart {
	enum figure_id figure;
	ARRAY(struct bar) bars;
	struct strlist rows, series; /* Their labels. */
	double left, step, end; /* The axis's place; its tick and its end in the figure's unit. */
};

static size_t place_in(struct strlist *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (text_equal(list->items[i], text))
			return i;
	strlist_add(list, text);
	return list->count - 1;
}

static int by_row(const void *a, const void *b)
{
	const struct bar *left = a, *right = b;
	if (left->row != right->row)
		return left->row < right->row ? -1 : 1;
	return (left->series > right->series) - (left->series < right->series);
}

static void gather(struct chart *chart, const struct summary *summary)
{
	scoped_labels struct labels labels = { 0 };
	labels_init(&labels, summary);
	array_each(group, &summary->groups) {
		scoped_free char *name = labels_case(&labels, group);
		scoped_free char *params = labels_params(&labels, group);
		scoped_free char *selector = params_value(params, SCOPE_SELECTOR);
		scoped_free char *others = params_without(params, SCOPE_SELECTOR);
		scoped_free char *label = params_case_label(name, others);
		*array_push(&chart->bars) =
			(struct bar){ group, place_in(&chart->rows, label),
				      place_in(&chart->series, text_or_empty(selector)) };
	}
	array_sort(&chart->bars, by_row);
}

/* Returns false if there is nothing to draw. */
static bool lay_out(struct chart *chart)
{
	double largest = NAN;
	size_t columns = 0;
	array_each(bar, &chart->bars)
		array_each(sample, &bar->group->samples)
			if (sample->counts)
				largest = fmax(largest, sample_value(sample, chart->figure));
	array_each(row, &chart->rows)
		columns = text_width(*row) > columns ? text_width(*row) : columns;
	if (!isfinite(largest))
		return false;
	bool is_whole = figure_table[chart->figure].unit >= UNIT_NUMBER;
	double rough = fmax((largest > 0 ? largest : 1) / MOST_TICKS, is_whole);
	double power = pow(10, floor(log10(rough))), multiple = rough / power;
	chart->step = power * (multiple <= 1 ? 1 : multiple <= 2 ? 2 : multiple <= 5 ? 5 : 10);
	chart->end = chart->step * fmax(ceil(largest / chart->step), 1);
	chart->left = CHARACTER_WIDTH * fmin((double)columns, LABEL_MOST_COLUMNS) + 2 * GAP;
	return true;
}

static double x_of(const struct chart *chart, double value)
{
	return chart->left + PLOT_WIDTH * fmax(value, 0) / chart->end;
}

static void add_text(struct buffer *svg, double x, double y, const char *anchor, const char *text)
{
	scoped_free char *printable = text_printable(text, KEEP_ONE_LINE);
	scoped_free char *shortened = text_shorten(printable, LABEL_MOST_COLUMNS);
	scoped_free char *half = text_replace(shortened, "&", "&amp;");
	scoped_free char *most = text_replace(half, "<", "&lt;");
	scoped_free char *safe = text_replace(most, ">", "&gt;");
	buffer_printf(svg, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n", x,
		      y + FONT / 3.0, anchor, safe);
}

static void add_box(struct buffer *svg, double x, double y, double width, size_t series)
{
	buffer_printf(svg,
		      "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>\n", x,
		      y + 1, width, BAR_HEIGHT - 2, colours[series % ARRAY_LENGTH(colours)]);
}

static void add_bar(struct buffer *svg, const struct chart *chart, const struct bar *bar, double y)
{
	const struct group *group = bar->group;
	double median = group->counted ? group_median(group, chart->figure) : NAN;
	double right = x_of(chart, median), middle = y + BAR_HEIGHT / 2.0;
	size_t dots = 0;
	add_box(svg, chart->left, y, right - chart->left, bar->series);
	array_each(sample, &group->samples) {
		double value = sample_value(sample, chart->figure);
		if (!sample->counts || isnan(value) || group->counted < 2 || dots++ >= MOST_DOTS)
			continue;
		buffer_printf(svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"1.3\"/>\n",
			      x_of(chart, value), middle);
		right = fmax(right, x_of(chart, value));
	}
	add_text(svg, right + GAP, middle, "start",
		 !group->counted ? status_name(group_typical(group)->status)
		 : isnan(median) ? "not measured"
				 : figure_of_group(chart->figure, group).text);
}

/* The ticks are bare numbers, in the unit that suits the axis's end. */
static void add_axis(struct buffer *svg, const struct chart *chart, double top, double bottom)
{
	struct amount end = figure_format(chart->figure, chart->end);
	enum unit unit = figure_table[chart->figure].unit;
	const char *symbol = unit == UNIT_BYTES	   ? strchr(end.text, ' ') + 1
			     : unit == UNIT_SHARE  ? "%"
			     : unit == UNIT_NUMBER ? NULL
			     : chart->end < 1	   ? "ms"
						   : "s";
	double scale = unit == UNIT_BYTES   ? pow(1000, -floor(log10(chart->end) / 3 + 1e-9))
		       : unit == UNIT_SHARE ? 100
		       : unit == UNIT_SECONDS && chart->end < 1 ? 1000
								: 1;
	buffer_printf(
		svg,
		"<path fill=\"none\" stroke=\"black\" stroke-width=\"0.6\" d=\"M%.1f %.1fV%.1fh%d",
		chart->left, top, bottom, PLOT_WIDTH);
	long ticks = lround(chart->end / chart->step);
	for (long i = 0; i <= ticks; i++)
		buffer_printf(svg, "M%.1f %.1fv3", x_of(chart, (double)i * chart->step), bottom);
	buffer_add_text(svg, "\"/>\n");
	for (long i = 0; i <= ticks; i++)
		add_text(svg, x_of(chart, (double)i * chart->step), bottom + FONT + 1, "middle",
			 format_number((double)i * chart->step * scale).text);
	const char *heading = figure_table[chart->figure].heading;
	scoped_free char *title = symbol ? xasprintf("%s (%s)", heading, symbol) : xstrdup(heading);
	add_text(svg, chart->left + PLOT_WIDTH / 2.0, bottom + 2.5 * FONT, "middle", title);
}

/* Returns the height that it takes. */
static double draw(struct buffer *svg, const struct chart *chart)
{
	double y = GAP;
	for (size_t i = 0; chart->series.count > 1 && i < chart->series.count;
	     i++, y += BAR_HEIGHT) {
		add_box(svg, chart->left, y, BAR_HEIGHT, i);
		add_text(svg, chart->left + BAR_HEIGHT + GAP, y + BAR_HEIGHT / 2.0, "start",
			 chart->series.items[i]);
	}
	double top = y += chart->series.count > 1 ? GAP : 0, row_top = y;
	array_each(bar, &chart->bars) {
		add_bar(svg, chart, bar, y);
		y += BAR_HEIGHT;
		if (bar + 1 < chart->bars.items + chart->bars.count && bar[1].row == bar->row)
			continue;
		add_text(svg, chart->left - GAP, (row_top + y) / 2, "end",
			 chart->rows.items[bar->row]);
		row_top = y += GAP;
	}
	add_axis(svg, chart, top, y);
	return y + AXIS_HEIGHT;
}

static void chart_free(struct chart *chart)
{
	array_free(&chart->bars);
	strlist_free(&chart->rows);
	strlist_free(&chart->series);
}

int bar_chart_print(const struct scope *scope, enum figure_id figure, struct error *err)
{
	__attribute__((cleanup(chart_free))) struct chart chart = { figure };
	scoped_buffer struct buffer svg = { 0 };
	if (scope->summary.groups.count > MOST_BARS)
		return error_input(
			err,
			"%zu bars are too many for one chart; select fewer runs, as in b3:case=NAME",
			scope->summary.groups.count);
	gather(&chart, &scope->summary);
	if (!lay_out(&chart))
		return error_input(err, "none of these runs finished with a value of %s to draw",
				   figure_table[figure].name);
	double height = draw(&svg, &chart), width = chart.left + PLOT_WIDTH + VALUE_WIDTH;
	printf("<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%.0fpt\" height=\"%.0fpt\" "
	       "viewBox=\"0 0 %.0f %.0f\" font-family=\"Helvetica, Arial, sans-serif\" "
	       "font-size=\"%d\">\n"
	       "<desc>Bars are medians, and dots are single runs.</desc>\n"
	       "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n%s</svg>\n",
	       width, height, width, height, FONT, svg.data);
	return 0;
}
