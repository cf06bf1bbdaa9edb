/*
 * A suite may list thousands of signed URLs. So a place in the text is tried only if some secret
 * starts with its two bytes, and then only at the lengths of those that start with its six.
 */
#include "base/known_secrets.h"

#include <stdbool.h>
#include <string.h>

#include "base/buffer.h"
#include "base/map.h"

#define SHORTEST_BYTES 6

typedef ARRAY(size_t) length_list; /* The longest first: one secret may be the start of another. */

static bool first_pairs[UINT8_MAX + 1][UINT8_MAX + 1];
static struct map lengths_by_start;
static struct map secrets;

static int longest_first(const void *a, const void *b)
{
	size_t left = *(const size_t *)a, right = *(const size_t *)b;
	return (left < right) - (left > right);
}

void known_secrets_add(const char *secret)
{
	size_t length = strlen(secret);
	if (length < SHORTEST_BYTES || strstr(secret, REDACTED))
		return;
	map_put(&secrets, secret, length)->value = &secrets;
	first_pairs[(uint8_t)secret[0]][(uint8_t)secret[1]] = true;
	struct map_entry *entry = map_put(&lengths_by_start, secret, SHORTEST_BYTES);
	length_list *lengths = entry->value =
		entry->value ? entry->value : xcalloc(1, sizeof *lengths);
	array_each(known, lengths)
		if (*known == length)
			return;
	*array_push(lengths) = length;
	array_sort(lengths, longest_first);
}

/* Of the secret that starts here, or 0. */
static size_t secret_length(const char *at, size_t left)
{
	if (left < SHORTEST_BYTES || !first_pairs[(uint8_t)at[0]][(uint8_t)at[1]])
		return 0;
	const length_list *lengths = map_get(&lengths_by_start, at, SHORTEST_BYTES);
	for (size_t i = 0; lengths && i < lengths->count; i++)
		if (lengths->items[i] <= left && map_get(&secrets, at, lengths->items[i]))
			return lengths->items[i];
	return 0;
}

char *known_secrets_hide(const char *text)
{
	struct buffer out = { 0 };
	const char *end = strchr(text, '\0'), *from = text;
	for (const char *at = text; secrets.count && at < end;) {
		size_t length = secret_length(at, (size_t)(end - at));
		if (!length) {
			at++;
			continue;
		}
		buffer_add(&out, from, (size_t)(at - from));
		buffer_add_text(&out, REDACTED);
		from = at += length;
	}
	if (from == text)
		return xstrdup(text);
	buffer_add_text(&out, from);
	return buffer_take(&out);
}
