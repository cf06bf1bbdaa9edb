#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/buffer.h"

#define SUGGEST_MAX_BYTES 64

bool text_starts_with_any(const char *text, const char *const *prefixes)
{
	for (; text && *prefixes; prefixes++)
		if (text_starts_with(text, *prefixes))
			return true;
	return false;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

char *text_replace(const char *text, const char *old, const char *replacement)
{
	struct buffer out = { 0 };
	for (const char *at; (at = strstr(text, old)); text = at + strlen(old)) {
		buffer_add(&out, text, (size_t)(at - text));
		buffer_add_text(&out, replacement);
	}
	buffer_add_text(&out, text);
	return buffer_take(&out);
}

/* The length of the UTF-8 character at `in`, or 0 if there is none (RFC 3629). */
static size_t decode(const char *in, size_t left, uint32_t *code)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	*code = (uint8_t)in[0];
	if (*code < 0x80)
		return 1;
	size_t length = *code >= 0xf0 ? 4 : *code >= 0xe0 ? 3 : 2;
	if (*code < 0xc0 || *code > 0xf4 || length > left)
		return 0;
	*code &= 0x7fu >> length;
	for (size_t i = 1; i < length; i++) {
		if (((uint8_t)in[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | ((uint8_t)in[i] & 0x3f);
	}
	bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
	return *code < smallest[length] || *code > 0x10ffff || surrogate ? 0 : length;
}

char *text_from_bytes(const void *bytes, size_t length)
{
	const char *in = bytes;
	struct buffer out = { 0 };
	size_t copied = 0;
	for (size_t at = 0; at < length;) {
		uint32_t code;
		size_t step = decode(in + at, length - at, &code);
		if (step && code) {
			at += step;
			continue;
		}
		buffer_add(&out, in + copied, at - copied);
		buffer_add_utf8(&out, REPLACEMENT_CHARACTER);
		copied = ++at;
	}
	if (copied < length)
		buffer_add(&out, in + copied, length - copied);
	return buffer_take(&out);
}

static bool reorders_text(uint32_t code)
{
	return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

char *text_printable(const char *text, enum text_layout layout)
{
	struct buffer out = { 0 };
	for (size_t left = strlen(text), step; left; text += step, left -= step) {
		uint32_t code;
		step = decode(text, left, &code);
		if (!step) {
			buffer_printf(&out, "\\x%02x", (uint8_t)*text);
			step = 1;
		} else if (code == '\n' || code == '\t') {
			if (layout == KEEP_LINES)
				buffer_add_char(&out, *text);
			else
				buffer_add_text(&out, code == '\n' ? "\\n" : "\\t");
		} else if (code < 0x20 || (code >= 0x7f && code < 0xa0)) {
			buffer_printf(&out, "\\x%02x", code);
		} else if (reorders_text(code)) {
			buffer_printf(&out, "\\u%04x", code);
		} else {
			buffer_add(&out, text, step);
		}
	}
	return buffer_take(&out);
}

static locale_t utf8_locale;

static void open_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
}

/* Steps over one character and returns its width. */
static size_t next_width(const char **text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint32_t code;
	size_t step = decode(*text, strnlen(*text, 4), &code);
	*text += step ? step : 1;
	if (step < 2)
		return 1;
	pthread_once(&once, open_utf8_locale);
	locale_t previous = uselocale(utf8_locale);
	int width = wcwidth((wchar_t)code);
	uselocale(previous);
	return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text)
{
	size_t width = 0;
	while (*text)
		width += next_width(&text);
	return width;
}

char *text_shorten(const char *text, size_t width)
{
	size_t left = text_width(text);
	if (left <= width)
		return xstrdup(text);
	size_t room = width ? width - 1 : 0, used = 0;
	const char *head_end = text;
	for (const char *at = text; *at; head_end = at) {
		size_t step = next_width(&at);
		if (used + step > room / 2)
			break;
		used += step;
	}
	const char *tail = text;
	while (left > room - used)
		left -= next_width(&tail);
	return xasprintf("%.*s…%s", (int)(head_end - text), text, tail);
}

/* Edits between two words, whatever their case; swapping neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[SUGGEST_MAX_BYTES + 1][SUGGEST_MAX_BYTES + 1];
	for (size_t i = 0; i <= a_length; i++)
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}
			bool differ = tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]);
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + differ);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	const char *word = suggestion->word;
	size_t length = strlen(word), candidate_length = strlen(candidate);
	if (length > SUGGEST_MAX_BYTES || candidate_length > SUGGEST_MAX_BYTES)
		return;
	size_t distance = edit_distance(word, length, candidate, candidate_length);
	bool related = MIN(length, candidate_length) >= 3 &&
		       (strstr(candidate, word) || text_starts_with(word, candidate));
	if (!related && distance > MAX(1, (length + 1) / 3))
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

struct hint suggestion_hint(const struct suggestion *suggestion, const char *prefix,
			    const char *otherwise)
{
	struct hint hint;
	if (suggestion->best)
		snprintf(hint.text, sizeof hint.text, "did you mean '%s%s'?", prefix,
			 suggestion->best);
	else
		snprintf(hint.text, sizeof hint.text, "%s", otherwise);
	return hint;
}
