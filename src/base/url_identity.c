#include "base/url_identity.h"

#include "base/buffer.h"
#include "base/secret_name.h"

/* A signature's terms have names that also select data, so they count only beside it. */
static const struct signing {
	const char *const *signatures, *const *terms;
} signings[] = {
	{ WORDS("X-Amz-Signature"),
	  WORDS("X-Amz-Algorithm", "X-Amz-Date", "X-Amz-Expires", "X-Amz-SignedHeaders",
		"X-Amz-Content-Sha256", "X-Amz-Region-Set") },
	{ WORDS("X-Goog-Signature"),
	  WORDS("X-Goog-Algorithm", "X-Goog-Date", "X-Goog-Expires", "X-Goog-SignedHeaders") },
	/* Version 2 of S3 and of Google Cloud Storage, CloudFront, and Google's CDN. */
	{ WORDS("Signature"), WORDS("GoogleAccessId", "Policy", "Key-Pair-Id", "Hash-Algorithm",
				    "KeyName", "URLPrefix") },
	/* Azure's shared access signature. */
	{ WORDS("sig"),
	  WORDS("sv", "ss", "srt", "sr", "sp", "st", "se", "sip", "spr", "si", "sdd", "ses",
		"skoid", "sktid", "skt", "ske", "sks", "skv", "saoid", "suoid", "scid") },
	{ WORDS("temp_url_sig"), WORDS("temp_url_expires") }, /* OpenStack Swift. */
	{ WORDS("oauth_signature"), WORDS("oauth_timestamp", "oauth_nonce") },
	{ WORDS("Signature", "sig", "sign", "hmac"), WORDS("date", "nonce") },
	{ WORDS("Signature", "sig", "sign", "hmac", "token"), WORDS("Expires", "expiry") },
};

struct parameter {
	struct stretch name, value;
};

/* `at` is at the '?' or '&' before it, and moves to its end. False at the end of the query. */
static bool next_parameter(const char **at, struct parameter *parameter)
{
	if (!**at)
		return false;
	const char *start = *at + 1, *end = *at = strchrnul(start, '&');
	const char *equals = memchr(start, '=', (size_t)(end - start));
	*parameter = (struct parameter){ { start, equals ? equals : end },
					 { equals ? equals + 1 : end, end } };
	return true;
}

static bool is_credential(const struct parameter *parameter)
{
	/* What is a secret only by its look, as a "key" is, may as well be the object's name. */
	return secret_name(parameter->name, IN_QUERY) == NAMES_SECRET &&
	       secret_value(NAMES_SECRET, parameter->value);
}

/* One bit for each of the signings that the query has. */
static unsigned find_signings(const char *query)
{
	unsigned found = 0;
	for (struct parameter parameter; next_parameter(&query, &parameter);)
		for (size_t i = 0; i < ARRAY_LENGTH(signings); i++)
			if (stretch_is_one_of(parameter.name, signings[i].signatures) &&
			    is_credential(&parameter))
				found |= 1u << i;
	return found;
}

static bool is_term(struct stretch name, unsigned found)
{
	for (size_t i = 0; i < ARRAY_LENGTH(signings); i++)
		if (found & 1u << i && stretch_is_one_of(name, signings[i].terms))
			return true;
	return false;
}

char *url_identity(const char *url)
{
	struct buffer out = { 0 };
	const char *query = strchrnul(url, '?'), *scheme_end = url + strcspn(url, ":/?");
	buffer_reserve(&out, strlen(url));
	if (strncmp(scheme_end, "://", 3) == 0) {
		const char *authority = scheme_end + 3;
		const char *at = memrchr(authority, '@', strcspn(authority, "/?"));
		buffer_add(&out, url, (size_t)(authority - url));
		url = at ? at + 1 : authority;
	}
	buffer_add(&out, url, (size_t)(query - url));

	unsigned found = find_signings(query);
	char separator = '?';
	for (struct parameter parameter; next_parameter(&query, &parameter);) {
		if (is_term(parameter.name, found) || is_credential(&parameter))
			continue;
		buffer_add_char(&out, separator);
		buffer_add(&out, parameter.name.start, (size_t)(query - parameter.name.start));
		separator = '&';
	}
	return buffer_take(&out);
}
