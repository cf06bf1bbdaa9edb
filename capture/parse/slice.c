#include "capture/parse/slice.h"

#include <ctype.h>

#include "record/figures.h"

#define LARGEST_NUMBER (INT64_C(1) << 56)

bool slice_take_prefix(struct slice *slice, const char *prefix)
{
	size_t length = strlen(prefix);
	if (slice->length < length || strncasecmp(slice->at, prefix, length) != 0)
		return false;
	slice->at += length;
	slice->length -= length;
	return true;
}

bool slice_has(struct slice slice, const char *word)
{
	for (; slice.length; slice.at++, slice.length--)
		if (slice_take_prefix(&slice, word))
			return true;
	return false;
}

int64_t slice_take_number(struct slice *slice, int base)
{
	int64_t number = UNKNOWN;
	for (; slice->length; slice->at++, slice->length--) {
		int c = (uint8_t)*slice->at;
		if (base == 16 ? !isxdigit(c) : !isdigit(c))
			break;
		number = (number == UNKNOWN ? 0 : number * base) +
			 (isdigit(c) ? c - '0' : tolower(c) - 'a' + 10);
		if (number > LARGEST_NUMBER)
			return UNKNOWN;
	}
	return number;
}
