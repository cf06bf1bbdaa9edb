#include "base/redact.h"
#include "base/url.h"

#include <ctype.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/strlist.h"
#include "base/text.h"

#define LONGEST_NAME_BYTES 64
#define SHORTEST_TOKEN_BYTES 16 /* Where only its look tells a token from a name. */
#define TOKEN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
#define URL_ENDS " \t\r\n\"'<>\\`"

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

static bool is_exactly_one_of(const char *word, const char *const *list)
{
	while (*list && !text_equal(word, *list))
		list++;
	return *list;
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

/* A placeholder, a shell's variable, our own advice, or one of gcsfs's words for where to look. */
static bool stands_in(const char *start, const char *end)
{
	static const char *const words[] = { "VALUE", "anon",  "browser",
					     "cache", "cloud", "google_default" };
	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		if ((size_t)(end - start) == strlen(words[i]) && text_starts_with(start, words[i]))
			return true;
	return *start == '{' || *start == '$';
}

bool redact_value_stands_in(const char *value)
{
	return stands_in(value, strchr(value, '\0'));
}

/* At the '=' of NAME=VALUE, as in a query or an environment. */
static struct stretch assigned_secret(const char *text, const char *equals)
{
	const char *name = name_ending_at(text, equals), *value = equals + 1;
	/* "?key=" is as often an object's name as an API key. */
	bool api_key = name > text && strchr("?&", name[-1]) && text_starts_with(name, "key=") &&
		       strspn(value, TOKEN_CHARACTERS) >= SHORTEST_TOKEN_BYTES;
	if (stands_in(value, value) || (!api_key && !names_a_secret(name, equals)))
		return (struct stretch){ 0 };
	const char *end = value + strcspn(value, "&" URL_ENDS);
	/* As in "URL: reason", the last mark belongs to the sentence. */
	end -= end > value && *end == ' ' && end[-1] == ':';
	return (struct stretch){ value, stands_in(value, end) ? value : end };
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

/* In JSON that is printed inside JSON, a quote comes with a backslash. */
static size_t quote_length(const char *at)
{
	size_t backslashes = *at == '\\';
	return at[backslashes] == '"' || at[backslashes] == '\'' ? backslashes + 1 : 0;
}

/* The inside of the string, or of Python's bytes, that starts here. */
static struct stretch quoted_value(const char *quote)
{
	quote += *quote == 'b';
	size_t quote_bytes = quote_length(quote);
	const char *value = quote + quote_bytes, *end = value;
	/* After these, the quote was the end of a string, as in "?token=" + token. */
	if (!quote_bytes || strchr(" \t,+%()[]}\\", *value))
		return (struct stretch){ 0 };
	while (!strchr("\r\n", *end) && strncmp(end, quote, quote_bytes) != 0)
		end += *end == '\\' && end[1] ? 2 : 1;
	bool is_closed = !strchr("\r\n", *end);
	return (struct stretch){ value, is_closed && !stands_in(value, end) ? end : value };
}

/* Without quotes, only its look tells a token from a word, a path or a name in code. */
static struct stretch bare_value(const char *value)
{
	size_t length = strspn(value, TOKEN_CHARACTERS "+/=.");
	bool is_token = length >= SHORTEST_TOKEN_BYTES && strchr(URL_ENDS, value[length]) &&
			*value != '/' && strcspn(value, "0123456789" URL_ENDS) < length;
	return (struct stretch){ value, is_token ? value + length : value };
}

/* At the ':' or '=' of "NAME": "VALUE", NAME='VALUE' or NAME = TOKEN, as in JSON, Python or INI. */
static struct stretch setting_secret(const char *text, const char *mark)
{
	const char *value = mark + 1 + strspn(mark + 1, " \t"), *name_end = mark;
	bool is_quoted = quote_length(value + (*value == 'b')) > 0;
	if (!is_quoted && (*mark == ':' || value == mark + 1))
		return (struct stretch){ 0 };
	while (name_end > text && mark - name_end < LONGEST_NAME_BYTES &&
	       strchr(" \t\"'\\", name_end[-1]))
		name_end--;
	/* A sentence too may have a colon before a quotation. */
	if ((is_quoted && *mark == ':' && !quote_length(name_end)) ||
	    !names_a_secret(name_ending_at(text, name_end), name_end))
		return (struct stretch){ 0 };
	return is_quoted ? quoted_value(value) : bare_value(value);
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

void redact_remember_within(const char *text)
{
	for (struct stretch s = { .end = text }; (s = next_secret(text, s.end)).start;) {
		scoped_free char *secret = xstrndup(s.start, (size_t)(s.end - s.start));
		known_secrets_add(secret);
		if (url_unescape(secret))
			known_secrets_add(secret);
	}
}

/* "-u USER:PASSWORD" is also others' way, but only curl's -b and -E are known to hold secrets. */
static void remember_option(const char *option, const char *value, bool is_curl)
{
	static const char *const logins[] = { "-u", "--user", "--proxy-user", NULL };
	static const char *const curl_logins[] = { "-U", "-E", "--cert", NULL };
	static const char *const curl_secrets[] = { "-b", "--pass", "--oauth2-bearer", NULL };
	const char *colon = strchr(value, ':');
	if (strchr(value, '{') || redact_value_stands_in(value))
		return;
	if (redact_name_is_secret(option) || (is_curl && is_exactly_one_of(option, curl_secrets)))
		known_secrets_add(value);
	else if (colon && colon[1] != '/' &&
		 (is_exactly_one_of(option, logins) ||
		  (is_curl && is_exactly_one_of(option, curl_logins))))
		known_secrets_add(colon + 1);
}

/* In "-sSuVALUE" or "-sSu VALUE", flags come before the letter that takes the value. */
static void remember_curl_letters(const char *word, const char *next)
{
	const char *letter = word + 1 + strspn(word + 1, "fiIkLOsSv");
	const char *value = *letter && letter[1] ? letter + 1 : next;
	if (*letter && value)
		remember_option((char[]){ '-', *letter, '\0' }, value, true);
}

void redact_remember_arguments(char *const *words)
{
	bool is_curl = false;
	for (; words && *words; words++) {
		const char *word = *words, *next = words[1], *equals = strchrnul(word, '=');
		scoped_free char *option = xstrndup(word, (size_t)(equals - word));
		is_curl |= text_equal(basename(word), "curl");
		redact_remember_within(word);
		if (*word != '-')
			continue;
		if (is_curl && word[1] != '-')
			remember_curl_letters(word, next);
		else if (*equals || (next && *next != '-'))
			remember_option(option, *equals ? equals + 1 : next, is_curl);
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
			known_secrets_add(equals + 1);
		redact_remember_within(equals + 1);
	}
}

char *redact_text(const char *text)
{
	scoped_free char *known = known_secrets_hide(text);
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
