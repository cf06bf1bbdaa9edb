#include "cases/native/stores/transfer.h"

#include <inttypes.h>
#include <strings.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "cases/native/stores/backend.h"
#include "cases/native/stores/location.h"

#define RECEIVE_BYTES (256L << 10)
#define MOST_REDIRECTS 10L
/* Up to this much unwanted body is cheaper than a new connection. */
#define MOST_SPARE_BYTES (256 << 10)
#define EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

static const char *header_value(const char *line, const char *name)
{
	size_t length = strlen(name);
	return strncasecmp(line, name, length) ? NULL
					       : line + length + strspn(line + length, " \t");
}

/* The number that follows `mark`; -1 if there is none. */
static int64_t number_after(const char *text, char mark)
{
	const char *at = strchr(text, mark);
	size_t digits = at ? strspn(at + 1, "0123456789") : 0;
	return digits && digits <= 18 ? strtoll(at + 1, NULL, 10) : -1;
}

static size_t on_header(char *bytes, size_t size, size_t count, void *user)
{
	struct transfer *transfer = user;
	struct response *response = &transfer->response;
	char line[128] = "";
	const char *value;
	memcpy(line, bytes, MIN(size * count, sizeof line - 1));
	line[strcspn(line, "\r\n")] = '\0';
	transfer->heard_at_ns = clock_now_ns();
	if (text_starts_with(line, "HTTP/")) {
		*response = (struct response){ number_after(line, ' '), -1, -1, -1 };
		transfer->has_met_http2 |= text_starts_with(line, "HTTP/2");
	} else if ((value = header_value(line, "Content-Range:"))) {
		response->range_start = number_after(value, ' ');
		response->range_end = number_after(value, '-');
		response->range_total = number_after(value, '/');
	} else if ((value = header_value(line, "X-Amz-Bucket-Region:"))) {
		snprintf(response->bucket_region, sizeof response->bucket_region, "%s", value);
	}
	return size * count;
}

static bool has_content(const struct response *response)
{
	return response->status == 200 || response->status == 206;
}

/* Works out which part of the body is the range that was asked for. */
static int begin_body(struct transfer *transfer)
{
	struct store_request *request = transfer->request;
	const struct store_range *range = &request->range;
	struct response *response = &transfer->response;
	bool partial = response->status == 206;
	curl_off_t body_bytes = -1;
	curl_easy_getinfo(transfer->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &body_bytes);
	response->body_began = true;
	int64_t total = request->object_bytes = partial ? response->range_total : body_bytes;
	if (range->offset < 0 && total < 0)
		return error_system(&request->err, "the server does not say how long it is");
	int64_t start = range->offset < 0 ? MAX(total + range->offset, 0) : range->offset;
	if (partial && (response->range_start < 0 || response->range_start > start))
		return error_system(&request->err, "the server sent another range than was asked");
	response->skip_bytes = start - (partial ? response->range_start : 0);
	int64_t rest = total < 0 ? 0 : MAX(total - start, 0);
	return request_reserve(request,
			       range->length == STORE_TO_END ? rest : MIN(range->length, rest));
}

static int add_body(struct transfer *transfer, const char *bytes, int64_t length)
{
	struct store_request *request = transfer->request;
	struct response *response = &transfer->response;
	if (!response->body_began && begin_body(transfer) < 0)
		return -1;
	int64_t have = (int64_t)request->data_bytes, skipped = MIN(length, response->skip_bytes);
	int64_t kept = length - skipped;
	if (request->range.length != STORE_TO_END)
		kept = MIN(kept, request->range.length - have);
	if (request_reserve(request, have + kept) < 0)
		return -1;
	memcpy(request->data + have, bytes + skipped, (size_t)kept);
	request->data_bytes += (size_t)kept;
	response->skip_bytes -= skipped;
	response->spare_bytes += length - skipped - kept;
	response->has_enough = response->spare_bytes > MOST_SPARE_BYTES;
	return 0;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *user)
{
	struct transfer *transfer = user;
	struct response *response = &transfer->response;
	size_t length = size * count;
	transfer->heard_at_ns = clock_now_ns();
	if (transfer->request->range.replay_method) {
		transfer->request->data_bytes += length;
	} else if (has_content(response)) {
		response->refused = add_body(transfer, bytes, (int64_t)length) < 0;
	} else {
		size_t used = strlen(response->complaint);
		memcpy(response->complaint + used, bytes,
		       MIN(length, sizeof response->complaint - 1 - used));
		response->spare_bytes += (int64_t)length;
		response->has_enough = response->spare_bytes > MOST_SPARE_BYTES;
	}
	return response->refused || response->has_enough ? 0 : length;
}

static void set_trust(CURL *easy)
{
	static const char *const names[] = { "CURL_CA_BUNDLE", "SSL_CERT_FILE", "AWS_CA_BUNDLE" };
	const char *bundle = NULL, *folder = getenv("SSL_CERT_DIR");
	for (size_t i = 0; i < ARRAY_LENGTH(names) && !(bundle && *bundle); i++)
		bundle = getenv(names[i]);
	if (bundle && *bundle)
		curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);
	/* With a folder as well, as is Debian's default, libcurl parses the bundle per connection.
	 */
	curl_easy_setopt(easy, CURLOPT_CAPATH, folder && *folder ? folder : NULL);
}

static CURL *new_easy(struct transfer *transfer)
{
	CURL *easy = curl_easy_init();
	if (!easy)
		return NULL;
	curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
	curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->curl_message);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, RECEIVE_BYTES);
	curl_easy_setopt(easy, CURLOPT_MAXREDIRS, MOST_REDIRECTS);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 85, 0)
	curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
	curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
	set_trust(easy);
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
	if (range->offset < 0)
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
	if (cloud_resolve(cloud, range->location, &transfer->url, &request->err) < 0)
		return -1;
	if (!transfer->easy && !(transfer->easy = new_easy(transfer)))
		return error_system(&request->err, "cannot start libcurl");
	CURL *easy = transfer->easy;
	bool sign = (range->replay_method || text_starts_with(range->location, "s3://")) &&
		    cloud_should_sign(cloud, transfer->url.data);
	/* libcurl would take a session token along to whichever host a redirect names. */
	bool follow = !range->replay_method && !(sign && cloud->session_token);
	curl_slist_free_all(take(transfer->headers));
	add_range(transfer, range);
	set_signing(transfer, cloud, sign);
	curl_easy_setopt(easy, CURLOPT_URL, transfer->url.data);
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
	curl_easy_setopt(easy, CURLOPT_FOLLOWLOCATION, (long)follow);
	curl_easy_setopt(easy, CURLOPT_NOBODY, (long)text_equal(range->replay_method, "HEAD"));
	/* Only TLS can turn out to speak HTTP/2, so that one connection serves all. */
	curl_easy_setopt(easy, CURLOPT_PIPEWAIT,
			 (long)text_starts_with(transfer->url.data, "https"));

	memcpy(transfer->region, cloud->region, sizeof transfer->region);
	transfer->response = (struct response){ 0 };
	transfer->curl_message[0] = '\0';
	request->data_bytes = 0;
	return 0;
}

static enum verdict judge_failure(struct transfer *transfer, CURLcode code)
{
	error_format(&transfer->request->err, EXIT_CANNOT, "%s%s",
		     *transfer->curl_message ? transfer->curl_message : curl_easy_strerror(code),
		     code == CURLE_PEER_FAILED_VERIFICATION ? "; name its CA in SSL_CERT_FILE"
							    : "");
	switch (code) {
	case CURLE_COULDNT_CONNECT:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_SSL_CONNECT_ERROR:
		return VERDICT_UNREACHABLE;
	case CURLE_PARTIAL_FILE:
	case CURLE_GOT_NOTHING:
	case CURLE_SEND_ERROR:
	case CURLE_SEND_FAIL_REWIND:
	case CURLE_RECV_ERROR:
	case CURLE_OPERATION_TIMEDOUT:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return VERDICT_TRY_AGAIN;
	case CURLE_URL_MALFORMAT:
		transfer->request->err.status = EXIT_BAD_INPUT;
		return VERDICT_FAILED;
	default:
		return VERDICT_FAILED;
	}
}

static bool is_passing_trouble(long status)
{
	return status == 408 || status == 429 || (status >= 500 && status != 501);
}

static enum verdict judge_refusal(struct transfer *transfer)
{
	const struct response *response = &transfer->response;
	bool passing = is_passing_trouble(response->status);
	const char *code = strstr(response->complaint, "<Code>"); /* As S3, GCS and Azure put it. */
	code = code ? code + strlen("<Code>") : "";
	error_format(&transfer->request->err, passing ? EXIT_CANNOT : EXIT_BAD_INPUT,
		     "HTTP %ld%s%.*s%s", response->status, *code ? " " : "",
		     (int)strcspn(code, "<"), code,
		     response->status == 401 || response->status == 403
			     ? "; check the name, and your credentials or token"
			     : "");
	return passing ? VERDICT_TRY_AGAIN : VERDICT_FAILED;
}

/* Without a Content-Length, libcurl takes a connection that closes early for the body's end. */
static enum verdict judge_content(struct transfer *transfer)
{
	struct store_request *request = transfer->request;
	const struct store_range *range = &request->range;
	if (!transfer->response.body_began && begin_body(transfer) < 0)
		return VERDICT_FAILED;
	int64_t total = request->object_bytes;
	int64_t due = range->offset < 0 ? MIN(total, -range->offset) : total - range->offset;
	if (range->length != STORE_TO_END)
		due = MIN(due, range->length);
	if ((int64_t)request->data_bytes >= due)
		return VERDICT_DONE;
	error_format(&request->err, EXIT_CANNOT, "the body ended after %zu of %" PRId64 " bytes",
		     request->data_bytes, due);
	return VERDICT_TRY_AGAIN;
}

enum verdict transfer_judge(struct transfer *transfer, CURLcode code, struct cloud *cloud)
{
	struct store_request *request = transfer->request;
	const struct response *response = &transfer->response;
	if (response->refused)
		return VERDICT_FAILED;
	if (code != CURLE_OK && !response->has_enough)
		return judge_failure(transfer, code);
	if ((response->status == 301 || response->status == 400) &&
	    !location_is_http(request->range.location) &&
	    !text_equal(response->bucket_region, transfer->region) &&
	    cloud_set_region(cloud, response->bucket_region)) {
		error_format(&request->err, EXIT_BAD_INPUT, "the bucket is in %s; set AWS_REGION",
			     cloud->region);
		return VERDICT_TRY_AGAIN;
	}
	if (request->range.replay_method)
		return response->status < 500 ? VERDICT_DONE : judge_refusal(transfer);
	if (has_content(response))
		return judge_content(transfer);
	if (response->status != 404 && response->status != 416)
		return judge_refusal(transfer);
	request->missing = response->status == 404;
	request->object_bytes = response->range_total;
	if (response->status == 416 && request->range.offset <= 0)
		request->object_bytes = 0;
	return request_reserve(request, 0) < 0 ? VERDICT_FAILED : VERDICT_DONE;
}

void transfer_free(struct transfer *transfer)
{
	curl_easy_cleanup(transfer->easy);
	curl_slist_free_all(transfer->headers);
	buffer_free(&transfer->url);
	free(transfer);
}
