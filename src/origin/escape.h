/* Names on their way into markup. */
#pragma once

#include "base/buffer.h"

void escape_markup(struct buffer *out, const char *text); /* For XML and HTML. */
