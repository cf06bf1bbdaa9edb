#include "mirror/key.h"

#include <ctype.h>
#include <openssl/evp.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/url_identity.h"

#define HEX_DIGITS "0123456789abcdef"
/* Carries the key of a URL that could not be told from others once its secrets were hidden. */
#define KEY_PARAMETER "netbench-object="

static void add_hash(char *out, const char *bytes, size_t length)
{
	static EVP_MD *_Atomic sha256; /* Finding it takes longer than using it. */
	uint8_t hash[EVP_MAX_MD_SIZE];
	if (!sha256)
		sha256 = EVP_MD_fetch(NULL, "SHA256", NULL);
	if (!EVP_Digest(bytes, length, hash, NULL, sha256, NULL))
		abort();
	for (int i = 0; i < KEY_DIGITS; i++)
		out[i] = HEX_DIGITS[hash[i / 2] >> (i % 2 ? 0 : 4) & 15];
	out[KEY_DIGITS] = '\0';
}

/* Returns what follows the host and port. */
static const char *add_server(struct buffer *out, const char *url)
{
	const char *host = strstr(url, "://");
	const char *end = host ? host + 3 + strcspn(host + 3, "/?") : url;
	for (const char *at = url; at < end; at++)
		buffer_add_char(out, (char)tolower((uint8_t)*at));
	const char *usual_port = text_starts_with(buffer_text(out), "https:") ? ":443" : ":80";
	if (text_ends_with(buffer_text(out), usual_port))
		buffer_set_length(out, out->length - strlen(usual_port));
	if (*end != '/')
		buffer_add_char(out, '/');
	return end;
}

/* Clients escape a URL anew, each in its own way. Only an escaped delimiter means something. */
static void add_unescaped(struct buffer *out, const char *text)
{
	const char *query = strchrnul(text, '?');
	for (const char *at = text; *at && *at != '#'; at++) {
		if (*at != '%' || !isxdigit((uint8_t)at[1]) || !isxdigit((uint8_t)at[2])) {
			buffer_add_char(out, *at);
			continue;
		}
		char c = (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16);
		if (strchr(at < query ? "%/?+" : "%&=+", c))
			buffer_printf(out, "%%%02X", c);
		else
			buffer_add_char(out, c);
		at += 2;
	}
}

struct mirror_key key_of_url(const char *url)
{
	struct mirror_key key = { 0 };
	const char *given = strstr(strchrnul(url, '?'), KEY_PARAMETER);
	if (given && strspn(given += strlen(KEY_PARAMETER), HEX_DIGITS) == KEY_DIGITS) {
		memcpy(key.text, given, KEY_DIGITS);
		return key;
	}
	scoped_free char *identity = url_identity(url);
	scoped_buffer struct buffer plain = { 0 };
	buffer_reserve(&plain, strlen(identity) + 1);
	add_unescaped(&plain, add_server(&plain, identity));
	add_hash(key.text, plain.data, plain.length);
	return key;
}

struct mirror_key key_of_reply(const struct mirror_key *object, const char *which)
{
	struct mirror_key key = *object;
	key.text[KEY_DIGITS] = '.';
	add_hash(key.text + KEY_DIGITS + 1, which, strlen(which));
	return key;
}

char *key_redact_url(const char *url)
{
	scoped_free char *redacted = redact_text(url);
	struct mirror_key key = key_of_url(url);
	if (text_equal(key.text, key_of_url(redacted).text))
		return take(redacted);
	return xasprintf("%.*s%c" KEY_PARAMETER "%s", (int)strcspn(redacted, "#"), redacted,
			 strchr(redacted, '?') ? '&' : '?', key.text);
}
