/* For each number on standard input, a line of all the ways in which the terminal would print it.
 */
#include <stdio.h>

#include "report/figure.h"

int main(void)
{
	char line[64];
	while (fgets(line, sizeof line, stdin)) {
		double value = strtod(line, NULL);
		printf("%s|%s|%s|%s|%s|%s\n", format_seconds(value).text,
		       format_seconds_spread(value, fabs(value) / 8).text, format_bytes(value).text,
		       format_number(value).text,
		       figure_text(FIGURE_REQUESTS, fabs(value), CERTAINTY_EXACT).text,
		       figure_ratio(fabs(value)).text);
	}
	return 0;
}
