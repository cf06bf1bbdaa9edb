#include "cases/native/stores/sigv4.h"

#include <curl/curl.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <time.h>

#include "base/text.h"
#include "base/url.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static void add_hex(struct buffer *out, const uint8_t digest[SHA256_DIGEST_LENGTH])
{
	for (int i = 0; i < SHA256_DIGEST_LENGTH; i++)
		buffer_printf(out, "%02x", digest[i]);
}

/* The server decodes what it is sent, and encodes it again in the one canonical way. */
static char *respell(char *text, bool escapes_slash)
{
	scoped_buffer struct buffer out = { 0 };
	url_unescape(text);
	url_escape(&out, text);
	return text_replace(buffer_text(&out), "/", escapes_slash ? "%2F" : "/");
}

/* Until they are sorted, a space stands for "=", since it comes before any letter of a name. */
static void add_query(struct buffer *out, char *query)
{
	scoped_strlist struct strlist pairs = { 0 };
	for (char *value; (value = strsep(&query, "&"));) {
		scoped_free char *name = respell(strsep(&value, "="), true);
		scoped_free char *spelt = value ? respell(value, true) : NULL;
		if (*name)
			strlist_adopt(&pairs, xasprintf("%s %s", name, text_or_empty(spelt)));
	}
	strlist_sort(&pairs);
	scoped_free char *joined = strlist_join(&pairs, "&");
	scoped_free char *canonical = text_replace(joined, " ", "=");
	buffer_add_text(out, canonical);
}

/* Appends the path, the query and the Host header, each on its line, as libcurl will send them. */
static bool add_target(struct buffer *out, const char *url)
{
	CURLU *parsed = curl_url();
	char *host = NULL, *port = NULL, *path = NULL, *query = NULL;
	bool is_sound = parsed && !curl_url_set(parsed, CURLUPART_URL, url, 0) &&
			!curl_url_get(parsed, CURLUPART_HOST, &host, 0) &&
			!curl_url_get(parsed, CURLUPART_PATH, &path, 0);
	if (is_sound) {
		scoped_free char *spelt = respell(path, false);
		curl_url_get(parsed, CURLUPART_PORT, &port, CURLU_NO_DEFAULT_PORT);
		curl_url_get(parsed, CURLUPART_QUERY, &query, 0);
		buffer_printf(out, "%s\n", spelt);
		add_query(out, query);
		buffer_printf(out, "\nhost:%s%s%s\n", host, port ? ":" : "", text_or_empty(port));
	}
	curl_free(host);
	curl_free(port);
	curl_free(path);
	curl_free(query);
	curl_url_cleanup(parsed);
	return is_sound;
}

/* The key is the secret, hashed with each part of the scope in turn. */
static void add_signature(struct buffer *out, const char *secret, const char *scope,
			  const char *text)
{
	scoped_strlist struct strlist steps = { 0 };
	scoped_buffer struct buffer key = { 0 };
	uint8_t digest[SHA256_DIGEST_LENGTH] = { 0 };
	strlist_split(&steps, scope, '/');
	strlist_add(&steps, text);
	buffer_printf(&key, "AWS4%s", secret);
	array_each(step, &steps) {
		HMAC(EVP_sha256(), key.data, (int)key.length, (const uint8_t *)*step, strlen(*step),
		     digest, NULL);
		key.length = 0;
		buffer_add(&key, digest, sizeof digest);
	}
	add_hex(out, digest);
}

void sigv4_sign(const struct account *account, const char *region, const char *method,
		const char *url, struct strlist *headers)
{
	scoped_buffer struct buffer request = { 0 }, names = { 0 }, text = { 0 }, line = { 0 };
	char date[sizeof "20250102T030405Z"];
	uint8_t digest[SHA256_DIGEST_LENGTH];
	time_t now = time(NULL);
	strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){ 0 }));
	const char *const sorted[][2] = {
		{ "x-amz-content-sha256", EMPTY_SHA256 },
		{ "x-amz-date", date },
		{ "x-amz-request-payer", account->pays ? "requester" : NULL },
		{ "x-amz-security-token", account->session_token },
	};
	buffer_printf(&request, "%s\n", method);
	if (!add_target(&request, url))
		return;
	buffer_add_text(&names, "host");
	for (size_t i = 0; i < ARRAY_LENGTH(sorted); i++) {
		if (!sorted[i][1])
			continue;
		strlist_adopt(headers, xasprintf("%s: %s", sorted[i][0], sorted[i][1]));
		buffer_printf(&request, "%s:%s\n", sorted[i][0], sorted[i][1]);
		buffer_printf(&names, ";%s", sorted[i][0]);
	}
	buffer_printf(&request, "\n%s\n" EMPTY_SHA256, names.data);

	scoped_free char *scope = xasprintf("%.8s/%s/s3/aws4_request", date, region);
	buffer_printf(&text, ALGORITHM "\n%s\n%s\n", date, scope);
	add_hex(&text, SHA256((const uint8_t *)request.data, request.length, digest));
	buffer_printf(&line,
		      "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=",
		      account->key_id, scope, names.data);
	add_signature(&line, account->secret, scope, text.data);
	strlist_add(headers, line.data);
}
