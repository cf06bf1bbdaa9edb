/* Turns s3:// and gs:// into HTTPS, and knows which requests to sign with SigV4. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/error.h"

#define CLOUD_REGION_BYTES 64

struct cloud { /* From the usual AWS variables; NULL where they are unset or empty. */
	const char *endpoint, *key_id, *secret, *session_token;
	char region[CLOUD_REGION_BYTES]; /* Empty until it is known. */
	bool signs_urls;		 /* As in the store's settings. */
};
void cloud_init(struct cloud *cloud);

/* Takes a region that a server named. Returns false if it is no region's name. */
bool cloud_set_region(struct cloud *cloud, const char *region);

/* Replaces `url` with where a remote location is read. Returns 0, or -1 with err set. */
int cloud_resolve(const struct cloud *cloud, const char *location, struct buffer *url,
		  struct error *err);

/* Whether there are credentials, and this URL is S3's or the endpoint's, and not presigned. */
bool cloud_should_sign(const struct cloud *cloud, const char *url);
