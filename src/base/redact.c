#include "base/redact.h"
#include "base/url.h"

#include <ctype.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/strlist.h"
#include "base/text.h"

#define SHORTEST_SECRET_BYTES 6
#define LONGEST_NAME_BYTES 64
#define URL_ENDS " \t\r\n\"'<>\\`"

static struct strlist remembered;

struct stretch {
	const char *start, *end;
};

static bool is_one_of(const char *word, const char *const *list)
{
	for (; *list; list++)
		if (strcasecmp(word, *list) == 0)
			return true;
	return false;
}

/* Splits at punctuation and at camelCase humps. */
static void split_name(const char *name, struct strlist *words)
{
	while (*name) {
		size_t length = 0;
		while (isalnum((uint8_t)name[length]) &&
		       !(length && isupper((uint8_t)name[length]) &&
			 islower((uint8_t)name[length - 1])))
			length++;
		if (length)
			strlist_adopt(words, xstrndup(name, length));
		name += length ? length : 1;
	}
}

bool redact_name_is_secret(const char *name)
{
	static const char *const secret[] = { "secret",	       "token",	    "password",	  "passwd",
					      "passphrase",    "signature", "sig",	  "apikey",
					      "credential",    "sas",	    "pgpassword", "jwt",
					      "authorization", "cookie",    NULL };
	static const char *const kinds_of_key[] = { "access",  "api",	  "account", "private",
						    "storage", "license", "auth",    NULL };
	static const char *const where_kept[] = { "file", "path", "dir", NULL };
	static const char *const paging[] = { "continuation", "page", NULL };
	scoped_strlist struct strlist words = { 0 };
	bool found = false;
	split_name(name, &words);
	for (size_t i = 0; i < words.count; i++) {
		const char *word = words.items[i];
		if (i + 1 == words.count && is_one_of(word, where_kept))
			return false;
		if (i && is_one_of(words.items[i - 1], paging))
			continue;
		found |= is_one_of(word, secret) || (i && strcasecmp(word, "key") == 0 &&
						     is_one_of(words.items[i - 1], kinds_of_key));
	}
	return found;
}

/* At the '=' of NAME=VALUE. */
static struct stretch assigned_secret(const char *text, const char *equals)
{
	const char *start = equals;
	while (start > text && equals - start < LONGEST_NAME_BYTES &&
	       (isalnum((uint8_t)start[-1]) || start[-1] == '_' || start[-1] == '-'))
		start--;
	scoped_free char *name = xstrndup(start, (size_t)(equals - start));
	bool google_key = text_equal(name, "key") && start > text && strchr("?&", start[-1]);
	if (!google_key && !redact_name_is_secret(name))
		return (struct stretch){ 0 };
	const char *value = equals + 1;
	/* A suite's placeholder, or our own advice, names a secret without holding it. */
	bool stands_in = *value == '{' || text_equal(value, "VALUE");
	const char *end = stands_in ? value : value + strcspn(value, "&" URL_ENDS);
	/* As in "URL: reason", the last mark belongs to the sentence. */
	return (struct stretch){ value, end - (end > value && *end == ' ' && end[-1] == ':') };
}

/* At the ':' of "://user:password@". A user alone is a container's name in abfs:// URLs. */
static struct stretch url_password(const char *colon)
{
	const char *authority = colon + 3;
	const char *at = memrchr(authority, '@', strcspn(authority, "/?#" URL_ENDS));
	const char *separator = at ? memchr(authority, ':', (size_t)(at - authority)) : NULL;
	if (!separator || separator[1] == '{' || *authority == '{')
		return (struct stretch){ 0 };
	return (struct stretch){ separator + 1, at };
}

/* At the ':' of "Authorization: VALUE". */
static struct stretch header_secret(const char *text, const char *colon)
{
	static const char *const headers[] = { "authorization", "cookie", "-token", "api-key" };
	for (size_t i = 0; i < ARRAY_LENGTH(headers); i++) {
		size_t length = strlen(headers[i]);
		if ((size_t)(colon - text) < length ||
		    strncasecmp(colon - length, headers[i], length) != 0)
			continue;
		const char *value = colon + 1 + strspn(colon + 1, " ");
		const char *end = value + strcspn(value, "\r\n\"'\\{");
		return (struct stretch){ value, *end == '{' && end - value <= 7 ? value : end };
	}
	return (struct stretch){ 0 };
}

/* The next secret that its surroundings give away, at or after `from`; `start` is NULL if none. */
static struct stretch next_secret(const char *text, const char *from)
{
	for (const char *at = from; (at = strpbrk(at, "=:")); at++) {
		struct stretch found = *at == '='		     ? assigned_secret(text, at)
				       : text_starts_with(at, "://") ? url_password(at)
								     : header_secret(text, at);
		if (found.end != found.start)
			return found;
	}
	return (struct stretch){ 0 };
}

static int longest_first(const void *a, const void *b)
{
	size_t left = strlen(*(char *const *)a), right = strlen(*(char *const *)b);
	return (left < right) - (left > right);
}

void redact_remember(const char *secret)
{
	if (strlen(secret) < SHORTEST_SECRET_BYTES || strstr(secret, REDACTED) ||
	    strlist_has(&remembered, secret))
		return;
	strlist_add(&remembered, secret);
	array_sort(&remembered, longest_first); /* One may be the start of another. */
}

void redact_remember_within(const char *text)
{
	for (struct stretch s = { .end = text }; (s = next_secret(text, s.end)).start;) {
		scoped_free char *secret = xstrndup(s.start, (size_t)(s.end - s.start));
		redact_remember(secret);
		if (url_unescape(secret))
			redact_remember(secret);
	}
}

void redact_remember_arguments(char *const *words)
{
	static const char *const logins[] = { "-u", "--user", "--proxy-user", NULL };
	for (; words && *words; words++) {
		const char *value = words[1];
		redact_remember_within(*words);
		if (**words != '-' || !value || *value == '-' || strchr(*words, '=') ||
		    strchr(value, '{'))
			continue;
		const char *colon = strchr(value, ':');
		if (redact_name_is_secret(*words))
			redact_remember(value);
		else if (is_one_of(*words, logins) && colon && colon[1] != '/')
			redact_remember(colon + 1);
	}
}

void redact_remember_environment(char *const *variables)
{
	for (; variables && *variables; variables++) {
		const char *equals = strchr(*variables, '=');
		if (!equals)
			continue;
		scoped_free char *name = xstrndup(*variables, (size_t)(equals - *variables));
		if (redact_name_is_secret(name))
			redact_remember(equals + 1);
		redact_remember_within(equals + 1);
	}
}

char *redact_text(const char *text)
{
	scoped_free char *known = xstrdup(text);
	array_each(secret, &remembered)
		if (strstr(known, *secret)) {
			scoped_free char *before = known;
			known = text_replace(before, *secret, REDACTED);
		}

	struct buffer out = { 0 };
	const char *from = known;
	for (struct stretch secret; (secret = next_secret(known, from)).start; from = secret.end) {
		buffer_add(&out, from, (size_t)(secret.start - from));
		buffer_add_text(&out, REDACTED);
	}
	if (from == known)
		return take(known);
	buffer_add_text(&out, from);
	return buffer_take(&out);
}
