/* Base64 as in RFC 4648, section 4. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

void base64_encode(struct buffer *out, const uint8_t *data, size_t length);

/* Fails on a foreign character, or on more than `room` bytes. `out` may overlap the text's start.
 */
bool base64_decode(const char *text, uint8_t *out, size_t room);
size_t base64_decoded_bytes(const char *text);
