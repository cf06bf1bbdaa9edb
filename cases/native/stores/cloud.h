/* Turns s3:// and gs:// into HTTPS, and knows which requests to sign with SigV4. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "cases/native/stores/account.h"
#include "cases/native/stores/store.h"

#define CLOUD_REGION_BYTES 64

struct cloud { /* The user's settings, and what the servers have shown of themselves so far. */
	struct store_settings settings;
	struct account account;
	char region[CLOUD_REGION_BYTES];    /* Empty until it is known. */
	char rejection[CLOUD_REGION_BYTES]; /* Why the profile's keys are no longer used. */
	bool has_granted;		    /* Some request brought data. */
	bool takes_no_suffix;		    /* It would answer "bytes=-N" with the whole object. */
};
void cloud_init(struct cloud *cloud, const struct store_settings *settings);
void cloud_free(struct cloud *cloud);

/* Takes a region that a server named. Returns false if it is no region's name. */
bool cloud_set_region(struct cloud *cloud, const char *region);

/* Replaces `url` with where a remote location is read. Returns 0, or -1 with err set. */
int cloud_resolve(const struct cloud *cloud, const char *location, struct buffer *url,
		  struct error *err);

/* Whether there are credentials, and this URL is S3's or the endpoint's, and not presigned. */
bool cloud_should_sign(const struct cloud *cloud, const char *url);
/* The region that an address of Amazon's names; or else the one that is known, or the usual. */
void cloud_signing_region(const struct cloud *cloud, const char *url,
			  char region[CLOUD_REGION_BYTES]);
