/* Names on their way into and out of URLs and markup. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

void escape_url(struct buffer *out, const char *text);	  /* Leaves slashes as they are. */
void escape_markup(struct buffer *out, const char *text); /* For XML and HTML. */
/* Decodes %XX in place. False if an escape is malformed or stands for NUL. */
bool unescape_url(char *text);
