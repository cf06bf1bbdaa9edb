/*
 * The end of a name says what it holds: "session_token" holds a token, and "token_count" a count.
 * Names are compared in lower case without punctuation, so "accessToken", "ACCESS-TOKEN" and
 * "accesstoken" are one. This runs on every URL of a capture, and allocates nothing.
 */
#include "base/secret_name.h"

#include <ctype.h>
#include <stdint.h>

#define RANDOM_MIN_BYTES 16
#define MIXED_WORD_BYTES 12 /* Words in names seldom have so many letters and digits together, */
#define LONG_WORD_BYTES 20  /* nor so many of either. */

struct plain_name {
	char letters[SECRET_NAME_MAX_BYTES + 1];
	struct stretch all, first_word, last_word;
};

/* Words end at punctuation, at digits and at camelCase humps. */
static void simplify(struct stretch name, struct plain_name *plain)
{
	char *out = plain->letters;
	const char *first_end = NULL, *last_start = out;
	if (stretch_length(name) > SECRET_NAME_MAX_BYTES)
		name.start = name.end - SECRET_NAME_MAX_BYTES;
	for (const char *at = name.start; at < name.end; at++) {
		if (!isalpha((uint8_t)*at))
			continue;
		if (out > plain->letters && (!isalpha((uint8_t)at[-1]) ||
					     (isupper((uint8_t)*at) && islower((uint8_t)at[-1])))) {
			first_end = first_end ? first_end : out;
			last_start = out;
		}
		*out++ = (char)(*at | 0x20);
	}
	*out = '\0';
	plain->all = (struct stretch){ plain->letters, out };
	plain->first_word = (struct stretch){ plain->letters, first_end ? first_end : out };
	plain->last_word = (struct stretch){ last_start, out };
}

/* Takes the first of the endings that `name` has off it. */
static bool take_ending(struct stretch *name, const char *const *endings)
{
	for (; *endings; endings++) {
		size_t length = strlen(*endings);
		if (length <= stretch_length(*name) &&
		    memcmp(name->end - length, *endings, length) == 0) {
			name->end -= length;
			return true;
		}
	}
	return false;
}

static enum secret_name by_ending(const struct plain_name *name, enum secret_place place)
{
	struct stretch rest = name->all;
	if (take_ending(&rest, WORDS("token"))) {
		/* Where a listing goes on, and the special words of a language model. */
		bool is_other = take_ending(&rest, WORDS("continuation", "page", "next", "skip",
							 "resumption", "starting")) ||
				stretch_is_one_of(rest, WORDS("bos", "eos", "pad", "unk", "max"));
		return is_other ? NAMES_NO_SECRET : NAMES_SECRET;
	}
	if (take_ending(&rest, WORDS("key", "keyid"))) {
		if (take_ending(&rest, WORDS("access", "account", "api", "app", "auth", "customer",
					     "encryption", "license", "private", "secret", "shared",
					     "signing", "storage", "subscription")))
			return NAMES_SECRET;
		if (place == IN_HEADER && rest.end > rest.start)
			return NAMES_SECRET;
		return place == IN_SETTING && rest.end == rest.start ? NAMES_NO_SECRET
								     : NAMES_SECRET_IF_RANDOM;
	}
	if (take_ending(&rest,
			WORDS("secret", "signature", "credential", "authorization", "cookie")) ||
	    stretch_is_one_of(name->last_word, WORDS("sig", "sas", "jwt")))
		return NAMES_SECRET;
	/* Elsewhere these are as often a method, a folder, or the sign of a number. */
	if (stretch_is_one_of(name->last_word, WORDS("auth", "authz", "hmac", "pwd", "pass")) ||
	    stretch_is_one_of(name->all, WORDS("sign"))) {
		bool is_pass = stretch_is_one_of(name->last_word, WORDS("pass"));
		bool is_login = stretch_is_one_of(name->last_word, WORDS("pwd")) &&
				name->last_word.start > name->all.start;
		return (place != IN_SETTING && !is_pass) || is_login ? NAMES_SECRET
								     : NAMES_SECRET_IF_RANDOM;
	}
	return strstr(name->letters, "token") || strstr(name->letters, "apikey") ||
			       strstr(name->letters, "secret") ||
			       strstr(name->letters, "credential")
		       ? NAMES_SECRET_IF_RANDOM
		       : NAMES_NO_SECRET;
}

enum secret_name secret_name(struct stretch name, enum secret_place place)
{
	struct plain_name plain;
	simplify(name, &plain);
	if (stretch_length(plain.all) < strlen("sig"))
		return NAMES_NO_SECRET;
	/* A switch, and where a secret is kept. */
	if (stretch_is_one_of(plain.first_word, WORDS("no", "without", "ask", "has", "use")) ||
	    stretch_is_one_of(plain.last_word, WORDS("file", "path", "dir", "name", "url", "stdin",
						     "env", "length")))
		return NAMES_NO_SECRET;
	if (strstr(plain.letters, "passw") || strstr(plain.letters, "passphrase") ||
	    stretch_is_one_of(plain.first_word, WORDS("secret")))
		return NAMES_SECRET;
	return by_ending(&plain, place);
}

static bool looks_random(struct stretch value)
{
	size_t letters = 0, digits = 0;
	if (stretch_length(value) < RANDOM_MIN_BYTES || *value.start == '/')
		return false;
	for (const char *at = value.start; at < value.end; at++) {
		if (!isalnum((uint8_t)*at))
			letters = digits = 0;
		letters += isalpha((uint8_t)*at) != 0;
		digits += isdigit((uint8_t)*at) != 0;
		if (letters + digits >= (letters && digits ? MIXED_WORD_BYTES : LONG_WORD_BYTES))
			return true;
	}
	return strncmp(value.start, "AIza", 4) == 0; /* Google's keys are broken by dashes. */
}

/* As "0.05" and "-1" are. Digits alone may be a password. */
static bool is_quantity(struct stretch value)
{
	size_t marks = 0;
	for (const char *at = value.start; at < value.end; at++) {
		if (*at == '.' || (*at == '-' && at == value.start))
			marks++;
		else if (!isdigit((uint8_t)*at))
			return false;
	}
	return marks > 0;
}

/* A placeholder, a shell's variable, our own advice, a switch, or where gcsfs is to look. */
static bool stands_in(struct stretch value)
{
	return *value.start == '{' || *value.start == '$' ||
	       (stretch_length(value) == strlen("VALUE") && !strncmp(value.start, "VALUE", 5)) ||
	       stretch_is_one_of(value, WORDS("true", "false", "none", "null", "anon", "browser",
					      "cache", "cloud", "google_default"));
}

bool secret_value(enum secret_name name, struct stretch value)
{
	if (name == NAMES_NO_SECRET || value.start == value.end || stands_in(value))
		return false;
	return name == NAMES_SECRET ? !is_quantity(value) : looks_random(value);
}
