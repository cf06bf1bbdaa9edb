#include "origin/range.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define ABSENT (-1)

/* A number too large to hold becomes the largest, which is past the end of any file. */
static int64_t take_number(const char **text)
{
	if (!isdigit((uint8_t) * *text))
		return ABSENT;
	char *end;
	int64_t number = strtoll(*text, &end, 10);
	*text = end;
	return number;
}

/* Leaves `first` past `last` if the range holds none of the object. */
static bool take_range(const char **text, int64_t size_bytes, struct range *range)
{
	int64_t first = take_number(text);
	if (*(*text)++ != '-')
		return false;
	int64_t last = take_number(text);
	if (first == ABSENT && last == ABSENT)
		return false;
	if (first == ABSENT) {
		*range =
			(struct range){ last < size_bytes ? size_bytes - last : 0, size_bytes - 1 };
		return true;
	}
	*range = (struct range){ first,
				 last == ABSENT || last >= size_bytes ? size_bytes - 1 : last };
	return last == ABSENT || last >= first;
}

int range_parse(const char *header, int64_t size_bytes, struct range ranges[RANGE_MOST])
{
	static const char unit[] = "bytes=";
	if (strncasecmp(header, unit, strlen(unit)) != 0)
		return -1;
	const char *text = header + strlen(unit);
	int asked = 0, count = 0;
	while (*(text += strspn(text, " \t,"))) {
		if (++asked > RANGE_MOST || !take_range(&text, size_bytes, &ranges[count]))
			return -1;
		text += strspn(text, " \t");
		if (*text && *text != ',')
			return -1;
		count += ranges[count].first <= ranges[count].last;
	}
	return asked ? count : -1;
}

bool range_parse_content(const char *header, struct range *range, int64_t *size_bytes)
{
	static const char unit[] = "bytes ";
	if (!header || strncasecmp(header, unit, strlen(unit)) != 0)
		return false;
	const char *text = header + strlen(unit);
	if ((range->first = take_number(&text)) == ABSENT || *text++ != '-' ||
	    (range->last = take_number(&text)) < range->first || *text++ != '/')
		return false;
	*size_bytes = take_number(&text);
	return range->last < *size_bytes && !*text;
}
