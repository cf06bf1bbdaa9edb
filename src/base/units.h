/* Numbers as people read and type them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returned by value, so that `format_bytes(n).text` can be an argument of printf. */
struct amount {
	char text[48];
};

/* NAN, or a negative size or count, is unknown and gives "-". */
struct amount format_seconds(double seconds); /* 850 µs, 112 ms, 1.41 s, 2 min 05 s */
struct amount format_bytes(double bytes);     /* 512 B, 16.8 MB: powers of 1000 */
struct amount format_count(int64_t count);    /* 2,003 */
struct amount format_number(double number);   /* Three significant digits: 0.52, 12.6, 1,300 */
/* The spread in the unit and precision of the time: 1.41 s ± 0.02 */
struct amount format_seconds_spread(double seconds, double spread_s);

static inline const char *plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

/* Each takes the whole text or returns false. */
bool parse_integer(const char *text, int64_t *value);
bool parse_number(const char *text, double *value); /* Finite and decimal. */
/* 4096, 1.5GB (powers of 1000), 64KiB or 64K (powers of 1024) */
bool parse_size(const char *text, int64_t *bytes);
/* 1.5, 1.5s, 250ms, 2min, 1h */
bool parse_duration(const char *text, double *seconds);
