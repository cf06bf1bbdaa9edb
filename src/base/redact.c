#include "base/redact.h"
#include "base/url.h"

#include <ctype.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/strlist.h"
#include "base/text.h"

#define SHORTEST_SECRET_BYTES 6
#define LONGEST_NAME_BYTES 64
#define SHORTEST_TOKEN_BYTES 16 /* Where only its look tells a token from a name. */
#define TOKEN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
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
					      "authorization", "cookie",    "bearer",	  NULL };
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

static const char *name_ending_at(const char *text, const char *end)
{
	const char *start = end;
	while (start > text && end - start < LONGEST_NAME_BYTES &&
	       strchr(TOKEN_CHARACTERS, start[-1]))
		start--;
	return start;
}

static bool names_a_secret(const char *start, const char *end)
{
	scoped_free char *name = xstrndup(start, (size_t)(end - start));
	return redact_name_is_secret(name);
}

/* A suite's placeholder, our own advice and gcsfs's "anon" stand where a secret would. */
static struct stretch unless_stand_in(const char *start, const char *end)
{
	bool stands_in = *start == '{' || text_equal(start, "VALUE") ||
			 (end - start == strlen("anon") && text_starts_with(start, "anon"));
	return (struct stretch){ start, stands_in ? start : end };
}

/* At the '=' of NAME=VALUE, as in a query or an environment. */
static struct stretch assigned_secret(const char *text, const char *equals)
{
	const char *name = name_ending_at(text, equals), *value = equals + 1;
	/* "?key=" is as often an object's name as an API key. */
	bool api_key = name > text && strchr("?&", name[-1]) && text_starts_with(name, "key=") &&
		       strspn(value, TOKEN_CHARACTERS) >= SHORTEST_TOKEN_BYTES;
	if (*value == '{' || (!api_key && !names_a_secret(name, equals)))
		return (struct stretch){ 0 };
	const char *end = value + strcspn(value, "&" URL_ENDS);
	/* As in "URL: reason", the last mark belongs to the sentence. */
	return unless_stand_in(value, end - (end > value && *end == ' ' && end[-1] == ':'));
}

/* At the "%3D" of a query that is itself the value of another. */
static struct stretch nested_secret(const char *text, const char *escape)
{
	if (strncasecmp(escape, "%3D", 3) != 0)
		return (struct stretch){ 0 };
	const char *name = name_ending_at(text, escape), *value = escape + 3, *end = value;
	if (name == text || name[-1] != '%' || escape - name <= 2 ||
	    !names_a_secret(name + 2, escape))
		return (struct stretch){ 0 };
	while (!strchr("&" URL_ENDS, *end) && !text_starts_with(end, "%26"))
		end++;
	return (struct stretch){ value, end };
}

/* Inside a JSON string, the quotes of other JSON come with backslashes. */
static size_t quote_length(const char *at)
{
	size_t backslashes = strspn(at, "\\");
	bool is_quote = at[backslashes] == '"' || at[backslashes] == '\'';
	return is_quote && backslashes <= 3 ? backslashes + 1 : 0;
}

static const char *closing_quote(const char *value, const char *quote, size_t quote_bytes)
{
	while (!strchr("\r\n", *value) && strncmp(value, quote, quote_bytes) != 0) {
		/* Never past the end of a string that holds this one. */
		if (*value == '"')
			break;
		value += *value == '\\' && value[1] ? 2 : 1;
	}
	return value;
}

/* At the ':' or '=' of "NAME": "VALUE", NAME='VALUE' or NAME = TOKEN, as in JSON, Python or INI. */
static struct stretch setting_secret(const char *text, const char *mark)
{
	const char *value = mark + 1 + (mark[1] == ' '), *name_end = mark;
	size_t quote_bytes = quote_length(value);
	while (name_end > text && mark - name_end < LONGEST_NAME_BYTES &&
	       strchr(" \"'\\", name_end[-1]))
		name_end--;
	bool spaced = value > mark + 1;
	if (!(quote_bytes || spaced) || !names_a_secret(name_ending_at(text, name_end), name_end))
		return (struct stretch){ 0 };
	if (!quote_bytes) {
		size_t length = strspn(value, TOKEN_CHARACTERS "+/=.");
		bool is_token = length >= SHORTEST_TOKEN_BYTES && strchr(URL_ENDS, value[length]);
		return (struct stretch){ value, is_token ? value + length : value };
	}
	const char *end = closing_quote(value + quote_bytes, value, quote_bytes);
	/* Unclosed, the quote ends a string such as "token=", and opens none. */
	if (strncmp(end, value, quote_bytes) != 0 || strchr(",]} )", value[quote_bytes]))
		return (struct stretch){ 0 };
	return unless_stand_in(value + quote_bytes, end);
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
	for (const char *at = from; (at = strpbrk(at, "=:%")); at++) {
		struct stretch found = *at == '%'		     ? nested_secret(text, at)
				       : *at == '='		     ? assigned_secret(text, at)
				       : text_starts_with(at, "://") ? url_password(at)
								     : header_secret(text, at);
		if (found.end == found.start && *at != '%')
			found = setting_secret(text, at);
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

/* curl's "-u USER:PASSWORD" and "-b NAME=COOKIE". Other programs' -u and -b take other things. */
static void remember_option(const char *option, const char *value)
{
	static const char *const logins[] = { "-u", "--user", "--proxy-user", NULL };
	const char *colon = strchr(value, ':');
	if (strchr(value, '{'))
		return;
	if (redact_name_is_secret(option) || (text_equal(option, "-b") && strchr(value, '=')))
		redact_remember(value);
	else if (is_one_of(option, logins) && colon && colon[1] != '/')
		redact_remember(colon + 1);
}

void redact_remember_arguments(char *const *words)
{
	for (; words && *words; words++) {
		const char *word = *words, *next = words[1];
		redact_remember_within(word);
		if (*word != '-' || !word[1])
			continue;
		if (next && *next != '-' && !strchr(word, '='))
			remember_option(word, next);
		if (word[1] != '-')
			remember_option((char[]){ '-', word[1], '\0' }, word + 2);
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
