#include "cases/native/stores/transfer.h"

#include <inttypes.h>

#include "base/text.h"

#define RECEIVE_BYTES (256L << 10)
#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static const char *bundle_path(void)
{
	static const char *const names[] = { "CURL_CA_BUNDLE", "SSL_CERT_FILE", "AWS_CA_BUNDLE" };
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		const char *path = getenv(names[i]);
		if (path && *path)
			return path;
	}
	return curl_version_info(CURLVERSION_NOW)->cainfo;
}

static const char *folder_path(void)
{
	const char *path = getenv("SSL_CERT_DIR");
	return path && *path ? path : curl_version_info(CURLVERSION_NOW)->capath;
}

/*
 * libcurl parses a bundle once only if it has no folder beside it; else once a connection, for tens
 * of milliseconds. So the folder is used alone, and only where the bundle fails.
 */
static void set_trust(CURL *easy, bool uses_folder)
{
	curl_easy_setopt(easy, CURLOPT_CAINFO, uses_folder ? NULL : bundle_path());
	curl_easy_setopt(easy, CURLOPT_CAPATH, uses_folder ? folder_path() : NULL);
}

static CURL *new_easy(struct transfer *transfer)
{
	CURL *easy = curl_easy_init();
	if (!easy)
		return NULL;
	curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
	curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, transfer_on_header);
	curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, transfer_on_body);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->curl_message);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, RECEIVE_BYTES);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
	curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
	curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
	return easy;
}

static void add_header(struct transfer *transfer, const char *name, const char *value)
{
	scoped_free char *line = xasprintf("%s: %s", name, value);
	transfer->headers = curl_slist_append(transfer->headers, line);
}

static void add_range(struct transfer *transfer, const struct store_range *range)
{
	char text[64] = "";
	if (transfer->kept_bytes)
		snprintf(text, sizeof text, "bytes=%" PRId64 "-%" PRId64, transfer->rest_start,
			 transfer->rest_end);
	else if (range->offset < 0)
		snprintf(text, sizeof text, "bytes=%" PRId64, range->offset);
	else if (range->length != STORE_TO_END)
		snprintf(text, sizeof text, "bytes=%" PRId64 "-%" PRIu64, range->offset,
			 (uint64_t)range->offset + (uint64_t)range->length - 1);
	else if (range->offset)
		snprintf(text, sizeof text, "bytes=%" PRId64 "-", range->offset);
	const char *value = range->replay_range ? range->replay_range : text;
	if (*value)
		add_header(transfer, "Range", value);
}

static void set_signing(struct transfer *transfer, const struct cloud *cloud, bool sign)
{
	scoped_free char *scope =
		sign ? xasprintf("aws:amz:%s:s3", *cloud->region ? cloud->region : "us-east-1")
		     : NULL;
	curl_easy_setopt(transfer->easy, CURLOPT_AWS_SIGV4, scope);
	curl_easy_setopt(transfer->easy, CURLOPT_HTTPAUTH,
			 sign ? CURLAUTH_AWS_SIGV4 : CURLAUTH_BASIC);
	curl_easy_setopt(transfer->easy, CURLOPT_USERNAME, sign ? cloud->key_id : NULL);
	curl_easy_setopt(transfer->easy, CURLOPT_PASSWORD, sign ? cloud->secret : NULL);
	if (sign)
		add_header(transfer, "x-amz-content-sha256", EMPTY_SHA256);
	if (sign && cloud->session_token)
		add_header(transfer, "x-amz-security-token", cloud->session_token);
}

int transfer_prepare(struct transfer *transfer, const struct cloud *cloud)
{
	struct store_request *request = transfer->request;
	const struct store_range *range = &request->range;
	if (!transfer->redirects &&
	    cloud_resolve(cloud, range->location, &transfer->url, &request->err) < 0)
		return -1;
	if (!transfer->easy && !(transfer->easy = new_easy(transfer)))
		return error_system(&request->err, "cannot start libcurl");
	CURL *easy = transfer->easy;
	bool sign = (cloud->signs_urls || text_starts_with(range->location, "s3://")) &&
		    cloud_should_sign(cloud, transfer->url.data);
	curl_slist_free_all(take(transfer->headers));
	add_range(transfer, range);
	set_signing(transfer, cloud, sign);
	set_trust(easy, transfer->trusts_folder);
	curl_easy_setopt(easy, CURLOPT_URL, transfer->url.data);
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(easy, CURLOPT_NOBODY, (long)text_equal(range->replay_method, "HEAD"));
	/* Only TLS can turn out to speak HTTP/2, so that one connection serves all. */
	curl_easy_setopt(easy, CURLOPT_PIPEWAIT,
			 (long)text_starts_with(transfer->url.data, "https"));

	memcpy(transfer->region, cloud->region, sizeof transfer->region);
	transfer->response = (struct response){ 0 };
	transfer->curl_message[0] = '\0';
	request->data_bytes = (size_t)transfer->kept_bytes;
	return 0;
}

void transfer_free(struct transfer *transfer)
{
	curl_easy_cleanup(transfer->easy);
	curl_slist_free_all(transfer->headers);
	buffer_free(&transfer->url);
	free(transfer);
}
