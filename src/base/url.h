/* Percent-encoding. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

void url_escape(struct buffer *out, const char *text); /* Leaves slashes as they are. */
/* Decodes %XX in place. False if an escape is malformed or stands for NUL. */
bool url_unescape(char *text);
