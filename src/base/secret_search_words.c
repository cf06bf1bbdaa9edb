/* Secrets that are words of their own: after an option, after "Bearer", or known by their shape. */
#include <ctype.h>
#include <stdint.h>

#include "base/secret_name.h"
#include "base/secret_search.h"
#include "base/text.h"

#define QUOTING "\"'\\"
#define BEFORE_WORD " \t\n\"'"
#define QUOTING_MAX_BYTES 5 /* A quote within a shell's quotes is '\'' or '"'"'. */
#define JWT_HEADER_MIN_BYTES 12

enum option_holds { HOLDS_NOTHING, HOLDS_WHAT_IT_NAMES, HOLDS_SECRET, HOLDS_LOGIN, HOLDS_COOKIES };

struct option {
	struct stretch name;
	enum option_holds holds;
	bool is_curls;
	bool is_letter; /* Its value may follow with nothing between. */
};

/* `word` starts with a dash. "-u USER:PASSWORD" is not curl's way alone, but -b and -E are. */
static struct option read_option(const char *word, bool is_curl)
{
	struct option option = { { word, word + strspn(word, NAME_CHARACTERS) },
				 .is_curls = is_curl };
	if (is_curl && word[1] != '-') {
		/* In "-sSuVALUE", flags come before the letter that takes the value. */
		const char *letter = word + 1 + strspn(word + 1, "fgiIkLNOqsSv");
		option.holds = *letter == 'b'			   ? HOLDS_COOKIES
			       : *letter && strchr("uUE", *letter) ? HOLDS_LOGIN
								   : HOLDS_NOTHING;
		option.is_letter = option.holds != HOLDS_NOTHING;
		if (option.is_letter) {
			option.name.end = letter + 1;
			return option;
		}
	}
	if (stretch_is_one_of(option.name, WORDS("-u", "--user", "--proxy-user")) ||
	    (is_curl && stretch_is_one_of(option.name, WORDS("--cert", "--proxy-cert"))))
		option.holds = HOLDS_LOGIN;
	else if (is_curl &&
		 stretch_is_one_of(option.name, WORDS("--pass", "--proxy-pass", "--oauth2-bearer")))
		option.holds = HOLDS_SECRET;
	else if (secret_name(option.name, IN_SETTING) != NAMES_NO_SECRET)
		option.holds = HOLDS_WHAT_IT_NAMES;
	return option;
}

static struct stretch secret_part(const struct option *option, struct stretch value)
{
	enum secret_name kind = NAMES_SECRET;
	const char *colon = memchr(value.start, ':', stretch_length(value));
	switch (option->holds) {
	case HOLDS_NOTHING:
		return NO_STRETCH;
	case HOLDS_WHAT_IT_NAMES:
		kind = secret_name(option->name, IN_SETTING);
		break;
	case HOLDS_SECRET:
		break;
	case HOLDS_LOGIN:
		/* Other programs take a URL there, or the numbers of a user and a group. */
		if (!colon ||
		    (!option->is_curls && (colon[1] == '/' || isdigit((uint8_t)*value.start))))
			return NO_STRETCH;
		value = secret_of_login(value);
		break;
	case HOLDS_COOKIES:
		if (!memchr(value.start, '=', stretch_length(value))) /* It names a file. */
			return NO_STRETCH;
		break;
	}
	bool has_placeholder = memchr(value.start, '{', stretch_length(value));
	return !has_placeholder && secret_value(kind, value) ? value : NO_STRETCH;
}

struct stretch secret_search_argument(struct argument_search *search, const char *word)
{
	const char *previous = search->previous;
	search->previous = word;
	search->is_curl |= text_equal(basename(word), "curl");
	if (*word == '-') {
		struct option option = read_option(word, search->is_curl);
		if (!option.is_letter && *option.name.end != '=')
			return NO_STRETCH;
		return secret_part(&option, stretch_of(option.name.end + !option.is_letter));
	}
	if (!previous || *previous != '-')
		return NO_STRETCH;
	struct option option = read_option(previous, search->is_curl);
	return *option.name.end ? NO_STRETCH : secret_part(&option, stretch_of(word));
}

/* From `start` to where `quote` comes again, or without one to the end of a shell's word. */
static struct stretch read_word(const char *start, struct stretch quote)
{
	size_t quote_bytes = stretch_length(quote);
	const char *end = start;
	if (!quote_bytes)
		return (struct stretch){ start, start + strcspn(start, " \t\r\n;&|<>`" QUOTING) };
	for (;;) {
		if (quote_bytes == 1 && text_starts_with(end, "'\\''"))
			end += strlen("'\\''");
		else if (strchr("\r\n", *end) || strncmp(end, quote.start, quote_bytes) == 0)
			return (struct stretch){ start, end };
		else
			end += *end == '\\' && end[1] == *quote.start && end[2] != ' ' ? 2 : 1;
	}
}

static struct stretch read_quoting(const char *at)
{
	const char *end = at;
	while (*end && end - at < QUOTING_MAX_BYTES && strchr(QUOTING, *end))
		end++;
	return (struct stretch){ at, end };
}

/* As in "--token is missing", "Bearer token", and a usage line's "[--token TOKEN]". */
static bool is_prose(struct stretch word, struct stretch before)
{
	word.end -= word.end > word.start && strchr("],.:", word.end[-1]);
	size_t length = stretch_length(word);
	return (length < stretch_length(before) && isupper((uint8_t)*word.start) &&
		strncasecmp(word.start, before.end - length, length) == 0) ||
	       stretch_is_one_of(word, WORDS("and", "auth", "authentication", "is", "must", "of",
					     "option", "or", "to", "token", "tokens", "was"));
}

/* The option's value, where `text` is a command line or a list such as ['-u', 'ann:pass']. */
static struct stretch read_value(const char *text, const struct option *option)
{
	const char *start = option->name.start, *at = option->name.end;
	if (option->is_letter ? !strchr(" \t" QUOTING, *at) : *at == '=') {
		/* Such a quote may also hold the options that follow, but more is safer than less.
		 */
		bool is_quoted = start > text && (start[-1] == '\'' || start[-1] == '"');
		at += !option->is_letter;
		struct stretch quote = read_quoting(at);
		if (stretch_length(quote) && strchr(" ,+)]", *quote.end)) /* It ends a string. */
			return NO_STRETCH;
		return read_word(quote.end, stretch_length(quote) || !is_quoted
						    ? quote
						    : (struct stretch){ start - 1, start });
	}
	struct stretch closing = read_quoting(at);
	bool in_list = *closing.end == ',';
	at = closing.end + in_list;
	at += strspn(at, in_list ? " \t\r\n" : " \t");
	if (text_starts_with(at, "\\\n"))
		at += 2 + strspn(at + 2, " \t");
	if (at == closing.end) /* As in -u'ann:pass'. */
		return option->is_letter ? read_word(at, closing) : NO_STRETCH;
	struct stretch opening = read_quoting(at);
	bool is_bare = !stretch_length(opening);
	if (strchr("- ", *opening.end) || (is_bare && (in_list || stretch_length(closing))))
		return NO_STRETCH;
	struct stretch value = read_word(opening.end, opening);
	return is_bare && is_prose(value, option->name) ? NO_STRETCH : value;
}

/* A command goes on after a backslash, and a list after a comma. */
static const char *end_of_command(const char *at)
{
	while (*(at = strchrnul(at + 1, '\n')) && (at[-1] == '\\' || at[-1] == ','))
		continue;
	return at;
}

void secret_search_options(const char *text, stretch_list *found)
{
	if (*text != '-' && !strpbrk(text, BEFORE_WORD)) /* As in every URL. */
		return;
	const char *curl = text,
		   *curl_end = text; /* The next "curl", and the end of the last one's options. */
	for (const char *at = text; (at = strchr(at, '-'));) {
		if (at > text && !strchr(BEFORE_WORD, at[-1])) {
			at++;
			continue;
		}
		for (; curl && curl < at && (curl = strstr(curl, "curl")) && curl < at; curl++)
			if (curl >= curl_end && strchr(" \t" QUOTING, curl[strlen("curl")]))
				curl_end = end_of_command(curl);
		struct option option = read_option(at, at < curl_end);
		struct stretch value =
			option.holds == HOLDS_NOTHING ? NO_STRETCH : read_value(text, &option);
		struct stretch secret =
			stretch_length(value) ? secret_part(&option, value) : NO_STRETCH;
		if (stretch_length(secret))
			*array_push(found) = secret;
		at = stretch_length(value) ? value.end : option.name.end;
	}
}

/* RFC 6750. In a challenge, what follows is a parameter such as realm="...". */
static void search_bearers(const char *text, stretch_list *found)
{
	for (const char *at = text; (at = strstr(at, "earer "));) {
		struct stretch scheme = { at, at + strlen("earer") };
		at = scheme.end + strspn(scheme.end, " ");
		struct stretch token = { at, at + strspn(at, NAME_CHARACTERS ".~+/=%|") };
		bool is_parameter =
			token.end[-1] == '=' && *token.end == '"' && isalpha((uint8_t)token.end[1]);
		if (scheme.start > text && (scheme.start[-1] | 0x20) == 'b' && !is_parameter &&
		    !is_prose(token, scheme) && secret_value(NAMES_SECRET, token))
			*array_push(found) = token;
	}
}

/* RFC 7519: three or more parts in base64url, of which the first encodes a JSON object. */
static void search_web_tokens(const char *text, stretch_list *found)
{
	for (const char *at = text; (at = strstr(at, "eyJ"));) {
		const char *start = at;
		size_t dots = 0;
		at += strspn(at, NAME_CHARACTERS);
		if (at - start < JWT_HEADER_MIN_BYTES)
			continue;
		for (; *at == '.' && (dots < 2 || (at[1] && strchr(NAME_CHARACTERS, at[1])));
		     dots++)
			at += 1 + strspn(at + 1, NAME_CHARACTERS);
		if (dots >= 2)
			*array_push(found) = (struct stretch){ start, at };
	}
}

void secret_search_tokens(const char *text, stretch_list *found)
{
	/* On a short text strchr is several times quicker than strstr, and most URLs have neither.
	 */
	if (strchr(text, ' '))
		search_bearers(text, found);
	if (strchr(text, 'J'))
		search_web_tokens(text, found);
}
