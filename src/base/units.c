#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

#define LONGEST_DURATION_S 1e9 /* Still fits in 64 bits of nanoseconds. */

static const struct amount unknown = { "-" };

static int decimals_for(double value)
{
	value = fabs(value);
	return value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
}

struct amount format_seconds_spread(double seconds, double spread_s)
{
	struct amount out;
	if (!isfinite(seconds))
		return unknown;
	double size = fabs(seconds);
	if (size == 0)
		return (struct amount){ "0 s" };
	double scale = size < 999.5e-6 ? 1e6 : size < 0.9995 ? 1e3 : 1;
	const char *unit = scale == 1e6 ? "µs" : scale == 1e3 ? "ms" : "s";
	int decimals = scale == 1e6 && size >= 9.995e-6 ? 0 : decimals_for(seconds * scale);
	if (isnan(spread_s))
		snprintf(out.text, sizeof out.text, "%.*f %s", decimals, seconds * scale, unit);
	else
		snprintf(out.text, sizeof out.text, "%.*f %s ± %.*f", decimals, seconds * scale,
			 unit, decimals, spread_s * scale);
	return out;
}

struct amount format_seconds(double seconds)
{
	struct amount out;
	if (!(seconds >= 119.5 && seconds < LONGEST_DURATION_S))
		return format_seconds_spread(seconds, NAN);
	long whole = lround(seconds);
	if (whole < 3600)
		snprintf(out.text, sizeof out.text, "%ld min %02ld s", whole / 60, whole % 60);
	else
		snprintf(out.text, sizeof out.text, "%ld h %02ld min", whole / 3600,
			 whole / 60 % 60);
	return out;
}

struct amount format_bytes(double bytes)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB" };
	struct amount out;
	if (!isfinite(bytes) || bytes < 0)
		return unknown;
	size_t unit = 0;
	for (; bytes >= 999.5 && unit + 1 < ARRAY_LENGTH(units); unit++)
		bytes /= 1000;
	snprintf(out.text, sizeof out.text, "%.*f %s", unit ? decimals_for(bytes) : 0, bytes,
		 units[unit]);
	return out;
}

struct amount format_count(int64_t count)
{
	struct amount out = { "" };
	char digits[24];
	if (count < 0)
		return unknown;
	int length = snprintf(digits, sizeof digits, "%" PRId64, count);
	for (int from = 0, to = 0; from < length; from++) {
		if (from && (length - from) % 3 == 0)
			out.text[to++] = ',';
		out.text[to++] = digits[from];
	}
	return out;
}

struct amount format_number(double number)
{
	struct amount out;
	if (!isfinite(number))
		return unknown;
	if (number >= 999.5 && number < 1e15)
		return format_count(llround(number));
	snprintf(out.text, sizeof out.text, "%.3g", number);
	return out;
}

bool parse_integer(const char *text, int64_t *value)
{
	char *end;
	errno = 0;
	*value = strtoll(text, &end, 10);
	return end != text && !*end && !errno && !isspace((uint8_t)*text);
}

/* Returns what follows the number and any spaces, or NULL. */
static const char *leading_number(const char *text, double *value)
{
	char *end;
	*value = strtod(text, &end);
	size_t length = (size_t)(end - text);
	if (!length || strspn(text, "+-.0123456789eE") < length || !isfinite(*value))
		return NULL;
	return end + strspn(end, " ");
}

bool parse_number(const char *text, double *value)
{
	const char *rest = leading_number(text, value);
	return rest && !*rest;
}

bool parse_size(const char *text, int64_t *bytes)
{
	static const char prefixes[] = "KMGTP";
	double value;
	const char *unit = leading_number(text, &value);
	if (!unit || value < 0)
		return false;
	const char *prefix = *unit ? strchr(prefixes, toupper((uint8_t)*unit)) : NULL;
	if (prefix) {
		bool binary = !unit[1] || !strcasecmp(unit + 1, "i") || !strcasecmp(unit + 1, "iB");
		if (!binary && strcasecmp(unit + 1, "B") != 0)
			return false;
		value *= pow(binary ? 1024 : 1000, (double)(prefix - prefixes + 1));
	} else if (*unit && strcasecmp(unit, "B") != 0) {
		return false;
	}
	if (value >= 0x1p62)
		return false;
	*bytes = llround(value);
	return true;
}

bool parse_duration(const char *text, double *seconds)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "", 1 },   { "s", 1 },	  { "ms", 1e-3 },
		      { "m", 60 }, { "min", 60 }, { "h", 3600 } };
	const char *unit = leading_number(text, seconds);
	for (size_t i = 0; unit && i < ARRAY_LENGTH(units); i++)
		if (strcmp(unit, units[i].name) == 0) {
			*seconds *= units[i].seconds;
			return *seconds >= 0 && *seconds < LONGEST_DURATION_S;
		}
	return false;
}
