/*
 * Every '=', ':' and '>' may stand between a name and its value. The name is read backwards from
 * there, and the value only if the name may be a secret's.
 */
#include <ctype.h>
#include <stdint.h>

#include "base/secret_name.h"
#include "base/secret_search.h"
#include "base/text.h"

#define SHORTEST_TOKEN_BYTES 16 /* Where only its look tells a token from a name in code. */
#define URL_ENDS " \t\r\n\"'<>\\`"

struct name_search {
	const char *text;
	/* Values nest, as in "?key=/a?sig=b", and then share an end, which is sought only once. */
	const char *value_end, *nested_end;
};

static struct stretch name_before(const struct name_search *search, const char *end)
{
	const char *start = end;
	while (start > search->text && end - start < SECRET_NAME_MAX_BYTES &&
	       (isalnum((uint8_t)start[-1]) || start[-1] == '-' || start[-1] == '_'))
		start--;
	return (struct stretch){ start, end };
}

static bool follows(const struct name_search *search, const char *at, const char *before)
{
	size_t length = strlen(before);
	return (size_t)(at - search->text) >= length &&
	       strncasecmp(at - length, before, length) == 0;
}

static struct stretch if_secret(enum secret_name name, struct stretch value)
{
	return secret_value(name, value) ? value : NO_STRETCH;
}

/* JSON may escape the '/', '+' and '=' of base64. */
static const char *end_of_value(const char *at)
{
	for (;; at += strlen("\\/")) {
		at += strcspn(at, "&" URL_ENDS);
		if (!text_starts_with(at, "\\/") && strncasecmp(at, "\\u002b", 6) != 0 &&
		    strncasecmp(at, "\\u003d", 6) != 0)
			return at;
	}
}

/* NAME=VALUE, as in a query or an environment. HTML writes "&amp;", and JSON "\u0026". */
static struct stretch assigned_secret(struct name_search *search, const char *equals,
				      const char *value)
{
	struct stretch name = name_before(search, equals);
	bool in_query = name.start > search->text && strchr("?&;", name.start[-1]);
	if (text_starts_with(name.start, "u0026")) {
		name.start += strlen("u0026");
		in_query = true;
	}
	enum secret_name kind = secret_name(name, in_query ? IN_QUERY : IN_SETTING);
	if (kind == NAMES_NO_SECRET)
		return NO_STRETCH;
	if (search->value_end < value)
		search->value_end = end_of_value(value);
	const char *end = search->value_end;
	/* As in "URL: reason", the last mark belongs to the sentence. */
	end -= end > value && *end == ' ' && end[-1] == ':';
	/* And as in "read(token=None, n=1)", to the call. */
	end -= !in_query && end > value && strchr(",)", end[-1]);
	return if_secret(kind, (struct stretch){ value, end });
}

/* At the "%3D" of a query that is itself the value of another. */
static struct stretch nested_secret(struct name_search *search, const char *escape)
{
	struct stretch name = name_before(search, escape);
	const char *value = escape + strlen("%3D");
	if (!follows(search, name.start, "%") || stretch_length(name) <= 2)
		return NO_STRETCH;
	name.start += 2;
	enum secret_name kind = secret_name(name, IN_QUERY);
	if (kind == NAMES_NO_SECRET)
		return NO_STRETCH;
	if (search->nested_end < value) {
		const char *end = value;
		while (!strchr("&" URL_ENDS, *end) && !text_starts_with(end, "%26"))
			end++;
		search->nested_end = end;
	}
	return if_secret(kind, (struct stretch){ value, search->nested_end });
}

/* In JSON that is printed inside JSON, a quote comes with a backslash. */
static size_t quote_length(const char *at)
{
	size_t backslashes = *at == '\\';
	return at[backslashes] == '"' || at[backslashes] == '\'' ? backslashes + 1 : 0;
}

/* The inside of the string that starts here. */
static struct stretch quoted_value(const char *quote)
{
	size_t quote_bytes = quote_length(quote);
	const char *value = quote + quote_bytes, *end = value;
	/* After these, the quote was the end of a string, as in "?token=" + token. */
	if (strchr(" \t,+%()[]}\\", *value))
		return NO_STRETCH;
	while (!strchr("\r\n", *end) && strncmp(end, quote, quote_bytes) != 0)
		end += *end == '\\' && end[1] ? 2 : 1;
	return strchr("\r\n", *end) ? NO_STRETCH : (struct stretch){ value, end };
}

/* At the '(' of Python's auth=("USER", "PASSWORD"). */
static struct stretch paired_password(const char *bracket)
{
	struct stretch user = quote_length(bracket + 1) ? quoted_value(bracket + 1) : NO_STRETCH;
	if (!user.end)
		return NO_STRETCH;
	const char *quote = user.end + quote_length(user.end);
	quote += strspn(quote, ", ");
	return quote_length(quote) ? if_secret(NAMES_SECRET, quoted_value(quote)) : NO_STRETCH;
}

static bool looks_like_token(struct stretch word)
{
	if (stretch_length(word) < SHORTEST_TOKEN_BYTES || *word.start == '/')
		return false;
	size_t length = strspn(word.start, NAME_CHARACTERS "+/=.");
	return length == stretch_length(word) &&
	       strcspn(word.start, "0123456789" URL_ENDS) < length;
}

/* Whether "NAME: WORD" is a setting, as in YAML, rather than a part of a sentence or of code. */
static bool is_listed(const struct name_search *search, struct stretch name, struct stretch word)
{
	struct stretch type = { word.start, word.start + strspn(word.start, NAME_CHARACTERS) };
	if (*name.end != ':' || *type.end == '(' || *type.end == '[' ||
	    stretch_is_one_of(type, WORDS("str", "bytes", "bool")))
		return false;
	if (memchr(name.start, '_', stretch_length(name)))
		return true;
	const char *before = name.start;
	while (before > search->text && strchr(" \t-", before[-1]))
		before--;
	return (before == search->text || before[-1] == '\n') && strchr("\r\n", *word.end);
}

/* At the ':' or '=' of "NAME": "VALUE", NAME='VALUE', NAME = TOKEN or NAME: VALUE. */
static struct stretch setting_secret(struct name_search *search, const char *mark)
{
	const char *value = mark + 1 + strspn(mark + 1, " \t"), *name_end = mark;
	const char *quote = value + (*value == 'b'); /* Python's bytes. */
	if (!quote_length(quote) && value == mark + 1)
		return NO_STRETCH;
	while (name_end > search->text && mark - name_end < SECRET_NAME_MAX_BYTES &&
	       strchr(" \t\"'\\", name_end[-1]))
		name_end--;
	struct stretch name = name_before(search, name_end);
	bool is_header = memchr(name.start, '-', stretch_length(name)) && *name.start != '-';
	enum secret_name kind = secret_name(name, is_header ? IN_HEADER : IN_SETTING);
	if (kind == NAMES_NO_SECRET)
		return NO_STRETCH;
	if (quote_length(quote)) {
		struct stretch inside = quoted_value(quote);
		if (!inside.start)
			return NO_STRETCH;
		/* A sentence too may have a colon before a quotation. */
		bool is_setting =
			*mark == '=' || quote_length(name_end) || looks_like_token(inside) ||
			is_listed(search, name, (struct stretch){ inside.start, inside.end + 1 });
		return is_setting ? if_secret(kind, inside) : NO_STRETCH;
	}
	struct stretch word = { value, value + strcspn(value, URL_ENDS) };
	bool is_setting = looks_like_token(word) || (*mark == ':' && is_listed(search, name, word));
	return is_setting ? if_secret(kind, word) : NO_STRETCH;
}

/* At the ':' of "Authorization: VALUE" or "X-Api-Key: VALUE". */
static struct stretch header_secret(const struct name_search *search, const char *colon)
{
	struct stretch name = name_before(search, colon);
	if (name.start > search->text && strchr("/.@", name.start[-1])) /* A host or a path. */
		return NO_STRETCH;
	bool is_header = (memchr(name.start, '-', stretch_length(name)) && *name.start != '-') ||
			 follows(search, colon, "authorization") ||
			 follows(search, colon, "cookie");

	if (!is_header || secret_name(name, IN_HEADER) != NAMES_SECRET)
		return NO_STRETCH;
	const char *value = colon + 1 + strspn(colon + 1, " ");
	const char *credentials = value + strspn(value, NAME_CHARACTERS);
	credentials = *credentials == ' ' ? credentials + 1 : value; /* After a scheme. */
	if (strchr("{$", *credentials) && *credentials)
		return NO_STRETCH;
	return (struct stretch){ value, value + strcspn(value, "\r\n\"'\\{") };
}

/* At the ':' of "://user:password@" or "https://token@". In abfs://, a user alone is a container.
 */
static struct stretch url_login(const struct name_search *search, const char *colon)
{
	const char *user = colon + strlen("://");
	const char *at = memrchr(user, '@', strcspn(user, "/?#" URL_ENDS));
	if (!at || *user == '{')
		return NO_STRETCH;
	const char *separator = memchr(user, ':', (size_t)(at - user));
	if (!separator && !follows(search, colon, "http") && !follows(search, colon, "https"))
		return NO_STRETCH;
	struct stretch secret = secret_of_login((struct stretch){ user, at });
	return strchr("{$", *secret.start) ? NO_STRETCH : secret;
}

/* At the '>' of <NAME>VALUE</NAME>. */
static struct stretch element_secret(const struct name_search *search, const char *bracket)
{
	struct stretch name = name_before(search, bracket);
	if (!follows(search, name.start, "<"))
		return NO_STRETCH;
	struct stretch value = { bracket + 1, bracket + 1 + strcspn(bracket + 1, "<\n") };
	/* The end tag is missing where a message was cut short, but also after "use <token>". */
	if (!text_starts_with(value.end, "</") && !looks_like_token(value))
		return NO_STRETCH;
	return if_secret(secret_name(name, IN_SETTING), value);
}

static struct stretch secret_at(struct name_search *search, const char *mark)
{
	switch (*mark) {
	case '%':
		return mark[1] == '3' && (mark[2] | 0x20) == 'd' ? nested_secret(search, mark)
								 : NO_STRETCH;
	case '\\':
		return strncasecmp(mark, "\\u003d", 6) == 0
			       ? assigned_secret(search, mark, mark + 6)
			       : NO_STRETCH;
	case '>':
		return element_secret(search, mark);
	default:
		if (text_starts_with(mark, "://"))
			return url_login(search, mark);
		if (text_starts_with(mark, "=(") && follows(search, mark, "auth"))
			return paired_password(mark + 1);
		struct stretch found = *mark == '=' ? assigned_secret(search, mark, mark + 1)
						    : header_secret(search, mark);
		return stretch_length(found) ? found : setting_secret(search, mark);
	}
}

void secret_search_named(const char *text, stretch_list *found)
{
	struct name_search search = { text, text, text };
	for (const char *at = text; (at = strpbrk(at, "=:%>\\"));) {
		struct stretch secret = secret_at(&search, at++);
		if (!stretch_length(secret))
			continue;
		*array_push(found) = secret;
		at = secret.end;
	}
}
