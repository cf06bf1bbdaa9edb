/* One attempt at one HTTP request: what to send, and what to make of the response. */
#pragma once

#include <curl/curl.h>

#include "cases/native/stores/cloud.h"
#include "cases/native/stores/store.h"

struct response {
	long status;
	int64_t range_start, range_end, range_total; /* From Content-Range; -1 without. */
	char bucket_region[CLOUD_REGION_BYTES];
	char complaint[1024]; /* The start of an error's body. */
	bool body_began, has_enough, refused;
	bool is_azure;
	bool gave_only_size; /* Its body is of no use, and the range has to be asked for again. */
	int64_t skip_bytes;  /* Still to pass over, from a server that ignored the range. */
	int64_t spare_bytes; /* Received past the end of the range. */
};

struct transfer {
	struct transfer *next;
	struct store_request *request;
	int64_t attempts;
	int64_t retry_at_ns; /* 0 while an attempt is under way. */
	int64_t heard_at_ns;
	bool has_met_http2, has_changed_region, is_signed;
	bool took_shortcut; /* `url` is where an earlier request was redirected to. */
	/* For a range at the end, on a server that cannot count from there. */
	bool asks_size;
	int64_t known_bytes;		       /* Of the object; 0 until it is known. */
	bool trusts_folder, has_changed_trust; /* The folder of CAs, not the bundle. */
	int redirects;			       /* If any, `url` is where the last one led. */
	int64_t kept_bytes;	      /* From responses that held only a part of the range, */
	int64_t rest_start, rest_end; /* and the bytes of the object that are still to come. */

	CURL *easy;
	struct curl_slist *headers;
	struct buffer url;
	char region[CLOUD_REGION_BYTES]; /* That this attempt was addressed to. */
	char curl_message[CURL_ERROR_SIZE];
	struct response response;
};

/* Sets up `easy` for another attempt. Returns 0, or -1 with the request's error set. */
int transfer_prepare(struct transfer *transfer, const struct cloud *cloud);
void transfer_free(struct transfer *transfer);

enum next_step {
	NEXT_DONE,
	NEXT_ASK_ON,	  /* Nothing failed: ask at once in another way, or for the rest. */
	NEXT_FAILED,	  /* From here on, the request's error is set. */
	NEXT_UNREACHABLE, /* Worth few more attempts. */
	NEXT_TRY_AGAIN,
};
/* response.c. The first adds to what `cloud` knows; the other two are libcurl's callbacks. */
enum next_step transfer_next_step(struct transfer *transfer, CURLcode code, struct cloud *cloud);
size_t transfer_on_header(char *bytes, size_t size, size_t count, void *user);
size_t transfer_on_body(char *bytes, size_t size, size_t count, void *user);

/* refusal.c. The first may learn the bucket's region, or that the keys are no good. */
bool refusal_suggests_another_way(struct transfer *transfer, struct cloud *cloud);
bool refusal_may_mean_missing(const struct transfer *transfer, const struct cloud *cloud);
enum next_step refusal_explain(struct transfer *transfer, const struct cloud *cloud);
