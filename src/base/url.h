/* Percent-encoding, and the parts of a URL. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

void url_escape(struct buffer *out, const char *text); /* Leaves slashes as they are. */
/* Decodes %XX in place. False if an escape is malformed or stands for NUL. */
bool url_unescape(char *text);

/* What follows the host and port; all of a URL that has no scheme. */
const char *url_path(const char *url);
/* Where a Location header leads from an absolute URL; dots are left in. The caller frees it. */
char *url_resolve(const char *base, const char *reference) NEVER_NULL;
