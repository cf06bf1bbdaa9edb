/* The Range and Content-Range headers (RFC 9110, 14). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RANGE_MOST 1000

struct range {
	int64_t first, last; /* Inclusive. */
};

/*
 * Fills `ranges` with those that touch an object of this size, cut to fit and in the order asked,
 * and returns their number. Returns -1 for a header to ignore: malformed, or of too many ranges.
 */
int range_parse(const char *header, int64_t size_bytes, struct range ranges[RANGE_MOST]);
/* False unless the header, which may be NULL, gives one range within a known size. */
bool range_parse_content(const char *header, struct range *range, int64_t *size_bytes);
