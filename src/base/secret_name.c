/*
 * The end of a name says what it holds: "session_token" holds a token, and "token_count" a count.
 * Names are compared in lower case without punctuation, so "accessToken", "ACCESS-TOKEN" and
 * "accesstoken" are one. This runs on every URL of a capture, and allocates nothing.
 */
#include "base/secret_name.h"

#include <ctype.h>
#include <stdint.h>

#define RANDOM_MIN_BYTES 16
#define RANDOM_READ_BYTES 128
#define MIXED_WORD_BYTES 12 /* Words in names seldom have so many letters and digits together, */
#define LONG_WORD_BYTES 20  /* nor so many of either. */

struct plain_name {
	char letters[SECRET_NAME_MAX_BYTES + 1];
	struct stretch all, first_word, last_word;
	uint64_t word_starts; /* A bit for each letter. */
	bool in_capitals;     /* As a variable of the environment is. */
};

/* Words end at punctuation, at digits and at camelCase humps. */
static void simplify(struct stretch name, struct plain_name *plain)
{
	char *out = plain->letters;
	const char *first_end = NULL, *last_start = out;
	plain->word_starts = 1;
	if (stretch_length(name) > SECRET_NAME_MAX_BYTES)
		name.start = name.end - SECRET_NAME_MAX_BYTES;
	for (const char *at = name.start; at < name.end; at++) {
		if (!isalpha((uint8_t)*at))
			continue;
		if (out > plain->letters && (!isalpha((uint8_t)at[-1]) ||
					     (isupper((uint8_t)*at) && islower((uint8_t)at[-1])))) {
			first_end = first_end ? first_end : out;
			last_start = out;
			plain->word_starts |= UINT64_C(1) << (out - plain->letters);
		}
		*out++ = (char)(*at | 0x20);
	}
	*out = '\0';
	plain->in_capitals = stretch_length(name) && isupper((uint8_t)name.end[-1]);
	plain->all = (struct stretch){ plain->letters, out };
	plain->first_word = (struct stretch){ plain->letters, first_end ? first_end : out };
	plain->last_word = (struct stretch){ last_start, out };
}

/* Whether the name has these letters as one or more whole words. */
static bool has_words(const struct plain_name *name, const char *letters)
{
	const char *start = strstr(name->letters, letters);
	if (!start)
		return false;
	const char *end = start + strlen(letters);
	return name->word_starts >> (start - name->letters) & 1 &&
	       (!*end || name->word_starts >> (end - name->letters) & 1);
}

/* Takes the first of the endings that `name` has off it. */
static bool take_ending(struct stretch *name, const char *const *endings)
{
	for (; *endings; endings++) {
		size_t length = strlen(*endings);
		if (length <= stretch_length(*name) && name->end[-1] == (*endings)[length - 1] &&
		    memcmp(name->end - length, *endings, length) == 0) {
			name->end -= length;
			return true;
		}
	}
	return false;
}

/* Most tokens are secrets, but not where a listing goes on, nor the words of a language model. */
static enum secret_name kind_of_token(struct stretch before)
{
	bool is_other = take_ending(&before, WORDS("continuation", "page", "next", "skip",
						   "resumption", "starting")) ||
			stretch_is_one_of(before, WORDS("bos", "eos", "pad", "unk", "max"));
	return is_other ? NAMES_NO_SECRET : NAMES_SECRET;
}

/* Most keys name an object or a column. */
static enum secret_name kind_of_key(struct stretch before, enum secret_place place,
				    bool in_capitals)
{
	if (take_ending(&before, WORDS("access", "account", "api", "app", "auth", "customer",
				       "encryption", "license", "private", "secret", "shared",
				       "signing", "storage", "subscription")))
		return NAMES_SECRET;
	if (!stretch_length(before))
		return place == IN_QUERY ? NAMES_SECRET_IF_RANDOM : NAMES_NO_SECRET;
	return place == IN_HEADER ? NAMES_SECRET
	       : in_capitals	  ? NAMES_SECRET_IF_RANDOM
				  : NAMES_NO_SECRET;
}

static enum secret_name by_words(const struct plain_name *name, enum secret_place place)
{
	struct stretch rest = name->all;
	if (strstr(name->letters, "passw") || strstr(name->letters, "passphrase") ||
	    has_words(name, "secret") ||
	    take_ending(&rest,
			WORDS("secret", "signature", "credential", "authorization", "cookie")) ||
	    stretch_is_one_of(name->last_word, WORDS("sig", "sas", "jwt")))
		return NAMES_SECRET;
	if (take_ending(&rest, WORDS("token", "tokenvalue")))
		return kind_of_token(rest);
	if (take_ending(&rest, WORDS("key", "accesskeyid")))
		return name->all.end[-1] == 'd' ? NAMES_SECRET
						: kind_of_key(rest, place, name->in_capitals);
	/* In a setting, these are as often a method, the sign of a number, or the working folder.
	 */
	if (stretch_is_one_of(name->last_word, WORDS("auth", "authz", "hmac")) ||
	    stretch_is_one_of(name->all, WORDS("sign", "pwd")))
		return place == IN_SETTING ? NAMES_SECRET_IF_RANDOM : NAMES_SECRET;
	if (stretch_is_one_of(name->last_word, WORDS("pwd")))
		return NAMES_SECRET;
	bool mentions_one = has_words(name, "token") || has_words(name, "apikey") ||
			    has_words(name, "accesskey") || strstr(name->letters, "credential") ||
			    stretch_is_one_of(name->last_word, WORDS("pass"));
	return mentions_one ? NAMES_SECRET_IF_RANDOM : NAMES_NO_SECRET;
}

enum secret_name secret_name(struct stretch name, enum secret_place place)
{
	struct plain_name plain;
	simplify(name, &plain);
	enum secret_name kind = stretch_length(plain.all) < strlen("sig") ? NAMES_NO_SECRET
									  : by_words(&plain, place);
	/* A switch, and a fact about a secret, such as where it is kept. */
	if (kind == NAMES_NO_SECRET ||
	    stretch_is_one_of(plain.first_word,
			      WORDS("no", "without", "disable", "ignore", "ask", "has", "use")) ||
	    stretch_is_one_of(plain.last_word, WORDS("file", "path", "dir", "name", "url", "stdin",
						     "env", "length")))
		return NAMES_NO_SECRET;
	return kind;
}

static bool looks_random(struct stretch value)
{
	size_t letters = 0, digits = 0;
	bool is_base64 = value.end[-1] == '=', has_long_word = false;
	if (stretch_length(value) < RANDOM_MIN_BYTES)
		return false;
	for (const char *at = value.start; at < value.end && at - value.start < RANDOM_READ_BYTES;
	     at++) {
		if (strchr(is_base64 ? ". " : ". /%", *at)) /* A path, or a sentence. */
			return false;
		if (!isalnum((uint8_t)*at))
			letters = digits = 0;
		letters += isalpha((uint8_t)*at) != 0;
		digits += isdigit((uint8_t)*at) != 0;
		has_long_word |= letters + digits >=
				 (letters && digits ? MIXED_WORD_BYTES : LONG_WORD_BYTES);
	}
	return has_long_word ||
	       strncmp(value.start, "AIza", 4) == 0; /* Dashes break up Google's keys. */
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

struct stretch secret_of_login(struct stretch login)
{
	const char *colon = memchr(login.start, ':', stretch_length(login));
	if (!colon || colon + 1 == login.end)
		return (struct stretch){ login.start, colon ? colon : login.end };
	bool user_is_token =
		secret_value(NAMES_SECRET_IF_RANDOM, (struct stretch){ login.start, colon });
	return (struct stretch){ user_is_token ? login.start : colon + 1, login.end };
}
