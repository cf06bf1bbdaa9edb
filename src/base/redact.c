#include "base/redact.h"

#include "base/buffer.h"
#include "base/secret_name.h"
#include "base/secret_search.h"
#include "base/url.h"

bool redact_is_secret(const char *name, const char *value)
{
	return secret_value(secret_name(stretch_of(name), IN_SETTING), stretch_of(value));
}

static int earliest_first(const void *a, const void *b)
{
	const struct stretch *left = a, *right = b;
	return (left->start > right->start) - (left->start < right->start);
}

/* The caller frees the array. */
static stretch_list find_secrets(const char *text)
{
	stretch_list found = { 0 };
	secret_search_named(text, &found);
	size_t in_order = found.count;
	secret_search_options(text, &found);
	secret_search_tokens(text, &found);
	if (found.count > in_order)
		array_sort(&found, earliest_first);
	return found;
}

static void remember(struct stretch found)
{
	if (!stretch_length(found))
		return;
	scoped_free char *secret = xstrndup(found.start, stretch_length(found));
	known_secrets_add(secret);
	if (url_unescape(secret))
		known_secrets_add(secret);
}

void redact_remember_within(const char *text)
{
	stretch_list found = find_secrets(text);
	array_each(secret, &found)
		remember(*secret);
	array_free(&found);
}

void redact_remember_arguments(char *const *words)
{
	struct argument_search search = { 0 };
	for (; words && *words; words++) {
		redact_remember_within(*words);
		remember(secret_search_argument(&search, *words));
	}
}

void redact_remember_environment(char *const *variables)
{
	for (; variables && *variables; variables++) {
		const char *equals = strchr(*variables, '=');
		if (!equals)
			continue;
		scoped_free char *name = xstrndup(*variables, (size_t)(equals - *variables));
		if (redact_is_secret(name, equals + 1))
			known_secrets_add(equals + 1);
		redact_remember_within(equals + 1);
	}
}

char *redact_text(const char *text)
{
	scoped_free char *known = known_secrets_hide(text);
	stretch_list found = find_secrets(known);
	if (!found.count)
		return take(known);
	struct buffer out = { 0 };
	const char *from = known;
	buffer_reserve(&out, strlen(known));
	array_each(secret, &found) {
		if (secret == found.items || secret->start > from) {
			buffer_add(&out, from, (size_t)(secret->start - from));
			buffer_add_text(&out, REDACTED);
		}
		from = secret->end > from ? secret->end : from;
	}
	buffer_add_text(&out, from);
	array_free(&found);
	return buffer_take(&out);
}

void redact_words(const struct strlist *words, struct strlist *redacted)
{
	struct argument_search search = { 0 };
	array_each(word, words) {
		struct stretch secret = secret_search_argument(&search, *word);
		scoped_free char *rest =
			stretch_length(secret)
				? xasprintf("%.*s" REDACTED "%s", (int)(secret.start - *word),
					    *word, secret.end)
				: xstrdup(*word);
		strlist_adopt(redacted, redact_text(rest));
	}
}
