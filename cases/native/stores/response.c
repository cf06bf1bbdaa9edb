/* Takes in the response to one attempt, and says what to do next. */
#include <inttypes.h>
#include <strings.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "cases/native/stores/backend.h"
#include "cases/native/stores/location.h"
#include "cases/native/stores/transfer.h"

#define MOST_REDIRECTS 10
/* Up to this much unwanted body is cheaper than a new connection. */
#define MOST_SPARE_BYTES (256 << 10)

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

size_t transfer_on_header(char *bytes, size_t size, size_t count, void *user)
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
	} else if (header_value(line, "X-Ms-Request-Id:")) {
		response->is_azure = true;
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
	if (request->began)
		request->began(request);
	int64_t known_bytes = request->object_bytes;
	int64_t total = request->object_bytes = partial ? response->range_total : body_bytes;
	if (range->offset < 0 && total < 0)
		return error_system(&request->err, "the server does not say how long it is");
	if (range->offset < 0 && !transfer->known_bytes && total > 0 &&
	    (partial ? transfer->asks_size : total + range->offset > MOST_SPARE_BYTES)) {
		transfer->known_bytes = total;
		response->gave_only_size = true;
		response->has_enough = !partial;
		return 0;
	}
	if (transfer->kept_bytes && total != known_bytes)
		return error_system(&request->err, "it changed while it was read");
	int64_t start = range->offset < 0 ? MAX(total + range->offset, 0) : range->offset;
	int64_t next = start + transfer->kept_bytes;
	if (partial && (response->range_start < 0 || response->range_start > next))
		return error_system(&request->err,
				    "the server sent a different range from the one requested");
	response->skip_bytes = next - (partial ? response->range_start : 0);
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
	if (response->gave_only_size)
		return 0;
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

size_t transfer_on_body(char *bytes, size_t size, size_t count, void *user)
{
	struct transfer *transfer = user;
	struct response *response = &transfer->response;
	size_t length = size * count;
	transfer->heard_at_ns = clock_now_ns();
	if (transfer->request->range.replay_method) {
		transfer->request->data_bytes += has_content(response) ? length : 0;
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

static enum next_step after_failure(struct transfer *transfer, CURLcode code)
{
	if (code == CURLE_PEER_FAILED_VERIFICATION && !transfer->has_changed_trust) {
		transfer->has_changed_trust = true;
		transfer->trusts_folder = !transfer->trusts_folder;
		return NEXT_ASK_ON;
	}
	error_format(
		&transfer->request->err, EXIT_CANNOT, "%s%s",
		*transfer->curl_message ? transfer->curl_message : curl_easy_strerror(code),
		code == CURLE_PEER_FAILED_VERIFICATION
			? "; if the server has its own certificate authority, set SSL_CERT_FILE to that certificate"
			: "");
	switch (code) {
	case CURLE_COULDNT_CONNECT:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_SSL_CONNECT_ERROR:
		return NEXT_UNREACHABLE;
	case CURLE_PARTIAL_FILE:
	case CURLE_GOT_NOTHING:
	case CURLE_SEND_ERROR:
	case CURLE_SEND_FAIL_REWIND:
	case CURLE_RECV_ERROR:
	case CURLE_OPERATION_TIMEDOUT:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return NEXT_TRY_AGAIN;
	case CURLE_URL_MALFORMAT:
		transfer->request->err.status = EXIT_BAD_INPUT;
		return NEXT_FAILED;
	default:
		return NEXT_FAILED;
	}
}

/* Without a Content-Length, libcurl takes a connection that closes early for the body's end. */
static enum next_step after_content(struct transfer *transfer)
{
	struct store_request *request = transfer->request;
	const struct store_range *range = &request->range;
	if (!transfer->response.body_began && begin_body(transfer) < 0)
		return NEXT_FAILED;
	if (transfer->response.gave_only_size)
		return NEXT_ASK_ON;
	int64_t total = request->object_bytes;
	int64_t due = range->offset < 0 ? MIN(total, -range->offset) : total - range->offset;
	if (range->length != STORE_TO_END)
		due = MIN(due, range->length);
	if ((int64_t)request->data_bytes >= due)
		return NEXT_DONE;
	/* A server may send only the first part of a range (RFC 9110, 15.3.7). */
	int64_t start = range->offset < 0 ? MAX(total + range->offset, 0) : range->offset;
	int64_t got = (int64_t)request->data_bytes;
	if (got > transfer->kept_bytes && transfer->response.range_end == start + got - 1) {
		transfer->kept_bytes = got;
		transfer->rest_start = start + got;
		transfer->rest_end = start + due - 1;
		return NEXT_ASK_ON;
	}
	error_format(&request->err, EXIT_CANNOT, "the body ended after %zu of %" PRId64 " bytes",
		     request->data_bytes, due);
	return NEXT_TRY_AGAIN;
}

/* libcurl would take a session token to whichever host is named, and sign for none but the first.
 */
static enum next_step after_redirect(struct transfer *transfer, const char *target)
{
	if (!location_is_http(target) || ++transfer->redirects > MOST_REDIRECTS) {
		error_format(&transfer->request->err, EXIT_CANNOT, "%s",
			     location_is_http(target) ? "it is redirected too many times"
						      : "it is redirected away from HTTP");
		return NEXT_FAILED;
	}
	buffer_set_length(&transfer->url, 0);
	buffer_add_text(&transfer->url, target);
	return NEXT_ASK_ON;
}

enum next_step transfer_next_step(struct transfer *transfer, CURLcode code, struct cloud *cloud)
{
	struct store_request *request = transfer->request;
	const struct response *response = &transfer->response;
	if (response->refused)
		return NEXT_FAILED;
	if (code != CURLE_OK && !response->has_enough)
		return after_failure(transfer, code);
	cloud->has_granted |= has_content(response);
	cloud->takes_no_suffix |= response->is_azure || response->gave_only_size;
	bool has_expired =
		transfer->took_shortcut && response->status / 100 == 4 && response->status != 416;
	if (has_expired || refusal_suggests_another_way(transfer, cloud)) {
		transfer->redirects = 0;
		return NEXT_ASK_ON;
	}
	char *target = NULL;
	curl_easy_getinfo(transfer->easy, CURLINFO_REDIRECT_URL, &target);
	if (target && !request->range.keeps_redirect)
		return after_redirect(transfer, target);
	if (request->range.replay_method)
		return response->status < 500 ? NEXT_DONE : refusal_explain(transfer, cloud);
	if (has_content(response))
		return after_content(transfer);
	bool is_missing = response->status == 404 || (cloud->settings.denied_is_missing &&
						      refusal_may_mean_missing(transfer, cloud));
	if (!is_missing && response->status != 416)
		return refusal_explain(transfer, cloud);
	if (transfer->kept_bytes) {
		error_format(&request->err, EXIT_CANNOT, "it changed while it was read");
		return NEXT_FAILED;
	}
	request->missing = is_missing;
	request->object_bytes = response->range_total;
	if (response->status == 416 && request->range.offset <= 0)
		request->object_bytes = 0;
	return request_reserve(request, 0) < 0 ? NEXT_FAILED : NEXT_DONE;
}
