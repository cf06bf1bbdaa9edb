#include "report/figure.h"

#include <stdio.h>

static struct amount format_whole(double count)
{
	return format_count(isnan(count) ? UNKNOWN : llround(count));
}

static const struct {
	const char *heading;
	struct amount (*format)(double value);
	enum certainty worst; /* What it is where the count of requests is only a lower bound. */
} figures[QUANTITY_COUNT] = {
	[QUANTITY_TIME] = { "time", format_seconds, CERTAINTY_EXACT },
	[QUANTITY_REQUESTS] = { "requests", format_whole, CERTAINTY_LOWER_BOUND },
	[QUANTITY_BYTES_DOWN] = { "down", format_bytes, CERTAINTY_EXACT },
	[QUANTITY_BODY_BYTES_DOWN] = { "bodies", format_bytes, CERTAINTY_ESTIMATE },
	[QUANTITY_IN_FLIGHT] = { "in flight", format_seconds, CERTAINTY_ESTIMATE },
	[QUANTITY_CONCURRENCY] = { "at once", format_whole, CERTAINTY_LOWER_BOUND },
	[QUANTITY_MEMORY] = { "memory", format_bytes, CERTAINTY_EXACT },
	[QUANTITY_USEFUL_BYTES] = { "wanted", format_bytes, CERTAINTY_EXACT },
};

const char *figure_heading(enum quantity quantity)
{
	return figures[quantity].heading;
}

const char *figure_sign(enum certainty certainty)
{
	static const char *const signs[] = {
		[CERTAINTY_EXACT] = "",
		[CERTAINTY_ESTIMATE] = "~",
		[CERTAINTY_LOWER_BOUND] = "≥",
	};
	return signs[certainty];
}

struct amount figure_text(enum quantity quantity, double value, enum certainty certainty)
{
	struct amount plain = figures[quantity].format(value), out;
	enum certainty worst = figures[quantity].worst;
	if (!(value >= 0))
		return plain;
	snprintf(out.text, sizeof out.text, "%.3s%.40s",
		 figure_sign(certainty < worst ? certainty : worst), plain.text);
	return out;
}

struct amount figure_of_group(enum quantity quantity, const struct group *group)
{
	return figure_text(quantity, group_median(group, quantity), group_certainty(group));
}

struct amount figure_ratio(double ratio)
{
	struct amount out;
	int decimals = ratio < 9.995 ? 2 : ratio < 99.95 ? 1 : 0;
	snprintf(out.text, sizeof out.text, "%.*f×", decimals, ratio);
	return out;
}
