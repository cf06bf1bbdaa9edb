#include "cases/native/stores/transfer.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/install.h"
#include "base/text.h"
#include "cases/native/stores/sigv4.h"

#define RECEIVE_BYTES (256L << 10)

static const char *bundle_path(void)
{
	static const char *const names[] = { "CURL_CA_BUNDLE", "SSL_CERT_FILE", "AWS_CA_BUNDLE" };
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		const char *path = getenv(names[i]);
		if (path && *path)
			return path;
	}
	return install_system_certificates();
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
	else if (transfer->asks_size)
		snprintf(text, sizeof text, "bytes=0-0");
	else if (range->offset < 0 && transfer->known_bytes > 0)
		snprintf(text, sizeof text, "bytes=%" PRId64 "-%" PRId64,
			 MAX(transfer->known_bytes + range->offset, 0), transfer->known_bytes - 1);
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

static void add_signature(struct transfer *transfer, const struct cloud *cloud)
{
	const char *method = transfer->request->range.replay_method;
	scoped_strlist struct strlist lines = { 0 };
	cloud_signing_region(cloud, transfer->url.data, transfer->region);
	sigv4_sign(&cloud->account, transfer->region, method ? method : "GET", transfer->url.data,
		   &lines);
	array_each(line, &lines)
		transfer->headers = curl_slist_append(transfer->headers, *line);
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
	transfer->asks_size = range->offset < 0 && !transfer->known_bytes && cloud->takes_no_suffix;
	transfer->is_signed =
		(cloud->settings.signs_urls || text_starts_with(range->location, "s3://")) &&
		cloud_should_sign(cloud, transfer->url.data);
	curl_slist_free_all(take(transfer->headers));
	add_range(transfer, range);
	memcpy(transfer->region, cloud->region, sizeof transfer->region);
	if (transfer->is_signed)
		add_signature(transfer, cloud);
	set_trust(easy, transfer->trusts_folder);
	curl_easy_setopt(easy, CURLOPT_URL, transfer->url.data);
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(easy, CURLOPT_NOBODY, (long)text_equal(range->replay_method, "HEAD"));
	/* Only TLS can turn out to speak HTTP/2, so that one connection serves all. */
	curl_easy_setopt(easy, CURLOPT_PIPEWAIT,
			 (long)text_starts_with(transfer->url.data, "https"));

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
