#include "cases/native/references/scanner.h"

#include <ctype.h>
#include <string.h>

#define MOST_DIGITS 18
#define HIGH_SURROGATE 0xd800
#define LOW_SURROGATE 0xdc00
#define SURROGATE_MASK 0xfc00

char scan_peek(struct scanner *scanner)
{
	for (; scanner->at < scanner->end; scanner->at++) {
		char c = *scanner->at;
		if (c != ' ' && c != '\n' && c != '\r' && c != '\t')
			return c;
	}
	return '\0';
}

bool scan_char(struct scanner *scanner, char wanted)
{
	bool found = scan_peek(scanner) == wanted;
	scanner->at += found;
	return found;
}

/* Takes \uXXXX. */
static bool scan_code_unit(struct scanner *scanner, uint32_t *unit)
{
	char digits[5] = "";
	if (scanner->end - scanner->at < 6 || memcmp(scanner->at, "\\u", 2) != 0)
		return false;
	memcpy(digits, scanner->at + 2, 4);
	if (strspn(digits, "0123456789abcdefABCDEF") < 4)
		return false;
	*unit = (uint32_t)strtoul(digits, NULL, 16);
	scanner->at += 6;
	return true;
}

static bool scan_escape(struct scanner *scanner, struct buffer *out)
{
	static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
	const char *letter = scanner->end - scanner->at < 2
				     ? NULL
				     : memchr(letters, scanner->at[1], sizeof letters - 1);
	uint32_t point, low;
	if (letter) {
		buffer_add_char(out, meanings[letter - letters]);
		scanner->at += 2;
		return true;
	}
	if (!scan_code_unit(scanner, &point))
		return false;
	struct scanner ahead = *scanner;
	if ((point & SURROGATE_MASK) == HIGH_SURROGATE && scan_code_unit(&ahead, &low) &&
	    (low & SURROGATE_MASK) == LOW_SURROGATE) {
		point = 0x10000 + ((point - HIGH_SURROGATE) << 10) + (low - LOW_SURROGATE);
		*scanner = ahead;
	}
	buffer_add_utf8(out, point);
	return true;
}

bool scan_string(struct scanner *scanner, struct buffer *out)
{
	buffer_reserve(out, 1); /* Even an empty string has its NUL. */
	buffer_set_length(out, 0);
	if (!scan_char(scanner, '"'))
		return false;
	do {
		const char *plain = scanner->at;
		while (scanner->at < scanner->end && *scanner->at != '"' && *scanner->at != '\\')
			scanner->at++;
		buffer_add(out, plain, (size_t)(scanner->at - plain));
		if (scan_char(scanner, '"'))
			return true;
	} while (scan_escape(scanner, out));
	return false;
}

bool scan_count(struct scanner *scanner, int64_t *count)
{
	int digits = 0;
	scan_peek(scanner);
	for (*count = 0; scanner->at < scanner->end && isdigit((uint8_t)*scanner->at);
	     scanner->at++) {
		if (++digits > MOST_DIGITS)
			return false;
		*count = *count * 10 + (*scanner->at - '0');
	}
	return digits > 0;
}

/* From just past an opening quote to just past the closing one; NULL if there is none. */
static const char *past_string(const char *at, const char *end)
{
	for (; at < end; at++) {
		if (*at == '"')
			return at + 1;
		if (*at == '\\' && at + 1 < end)
			at++;
	}
	return NULL;
}

bool scan_skip(struct scanner *scanner)
{
	char first = scan_peek(scanner);
	const char *at = scanner->at, *end = scanner->end;
	if (first != '"' && first != '[' && first != '{') {
		while (scanner->at < end && *scanner->at && !strchr(",]} \t\r\n", *scanner->at))
			scanner->at++;
		return scanner->at > at;
	}
	size_t depth = 0;
	do {
		char c = *at++;
		depth += c == '[' || c == '{';
		depth -= c == ']' || c == '}';
		if (c == '"')
			at = past_string(at, end);
	} while (at && at < end && depth);
	scanner->at = at ? at : end;
	return at && !depth;
}

bool scan_object(struct scanner *scanner, member_visitor *visit, void *user)
{
	scoped_buffer struct buffer key = { 0 };
	if (!scan_char(scanner, '{'))
		return false;
	if (scan_char(scanner, '}'))
		return true;
	do {
		if (!scan_string(scanner, &key) || !scan_char(scanner, ':') ||
		    !visit(user, &key, scanner))
			return false;
	} while (scan_char(scanner, ','));
	return scan_char(scanner, '}');
}
