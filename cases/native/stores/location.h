/* A location is a path, or a URL: file://, http://, https://, s3:// or gs://. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

bool location_is_remote(const char *location); /* Any SCHEME:// but file://. */
bool location_is_http(const char *location);
const char *location_path(const char *location); /* Of one that is not remote. */

/* Replaces `out` with the location of `key` inside `folder`. A query, with its token, stays last.
 */
void location_join(struct buffer *out, const char *folder, const char *key);

/* Whether the name ends so, in any case, leaving aside a query and trailing slashes. */
bool location_has_suffix(const char *location, const char *suffix);
