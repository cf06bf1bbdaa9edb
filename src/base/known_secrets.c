/*
 * A suite may list thousands of signed URLs. So a place in the text is tried only if some secret
 * starts with its two bytes, and then only at the lengths of those that start with its six.
 */
#include "base/known_secrets.h"

#include <ctype.h>
#include <pthread.h>

#include "base/buffer.h"
#include "base/map.h"
#include "base/stretch.h"

#define SHORTEST_BYTES 6
#define LONGEST_PLAIN_WORD_BYTES 10

typedef ARRAY(size_t) length_list; /* The longest first: one secret may be the start of another. */

struct secret_set {
	bool first_pairs[UINT8_MAX + 1][UINT8_MAX + 1];
	struct map lengths_by_start;
	struct map secrets;
};

/* There is one for the process, because any message on its way to the terminal may hold a secret.
 */
static struct secret_set known;
static pthread_rwlock_t known_lock = PTHREAD_RWLOCK_INITIALIZER;

static int longest_first(const void *a, const void *b)
{
	size_t left = *(const size_t *)a, right = *(const size_t *)b;
	return (left < right) - (left > right);
}

static void add(struct secret_set *set, const char *secret, size_t length)
{
	map_put(&set->secrets, secret, length)->value = set;
	set->first_pairs[(uint8_t)secret[0]][(uint8_t)secret[1]] = true;
	struct map_entry *entry = map_put(&set->lengths_by_start, secret, SHORTEST_BYTES);
	length_list *lengths = entry->value =
		entry->value ? entry->value : xcalloc(1, sizeof *lengths);
	array_each(other, lengths)
		if (*other == length)
			return;
	*array_push(lengths) = length;
	array_sort(lengths, longest_first);
}

bool known_secrets_is_dummy(const char *value)
{
	return stretch_is_one_of(stretch_of(value), WORDS("test", "testing", "dummy", "example",
							  "minioadmin", "password", "secret"));
}

void known_secrets_add(const char *secret)
{
	size_t length = strlen(secret);
	if (length < SHORTEST_BYTES || strstr(secret, REDACTED) || known_secrets_is_dummy(secret))
		return;
	pthread_rwlock_wrlock(&known_lock);
	add(&known, secret, length);
	pthread_rwlock_unlock(&known_lock);
}

/* A secret that is an ordinary word is there by chance when it is part of a path or of a name. */
static bool is_there_by_chance(const char *text, const char *at, size_t length)
{
	const char *end = at + length;
	if (length > LONGEST_PLAIN_WORD_BYTES)
		return false;
	for (const char *letter = at; letter < end; letter++)
		if (!islower((uint8_t)*letter))
			return false;
	return (at > text && strchr("/_-", at[-1])) || (*end && strchr("/_-", *end)) ||
	       isalnum((uint8_t)end[*end == '.']);
}

/* Of the secret that starts here, or 0. */
static size_t secret_length(const struct secret_set *set, const char *at, size_t left)
{
	if (left < SHORTEST_BYTES || !set->first_pairs[(uint8_t)at[0]][(uint8_t)at[1]])
		return 0;
	const length_list *lengths = map_get(&set->lengths_by_start, at, SHORTEST_BYTES);
	for (size_t i = 0; lengths && i < lengths->count; i++)
		if (lengths->items[i] <= left && map_get(&set->secrets, at, lengths->items[i]))
			return lengths->items[i];
	return 0;
}

static char *hide(const struct secret_set *set, const char *text)
{
	struct buffer out = { 0 };
	const char *end = strchr(text, '\0'), *from = text;
	for (const char *at = text; set->secrets.count && at < end;) {
		size_t length = secret_length(set, at, (size_t)(end - at));
		if (!length || is_there_by_chance(text, at, length)) {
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

char *known_secrets_hide(const char *text)
{
	pthread_rwlock_rdlock(&known_lock);
	char *hidden = hide(&known, text);
	pthread_rwlock_unlock(&known_lock);
	return hidden;
}
