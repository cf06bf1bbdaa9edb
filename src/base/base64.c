#include "base/base64.h"

#include <string.h>

#define PADDING 64

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

void base64_encode(struct buffer *out, const uint8_t *data, size_t length)
{
	for (size_t at = 0; at < length; at += 3) {
		size_t left = length - at;
		uint32_t bits = 0;
		for (size_t i = 0; i < 3; i++)
			bits = bits << 8 | (i < left ? data[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			buffer_add_char(out,
					digits[i <= left ? bits >> (18 - 6 * i) & 63 : PADDING]);
	}
}

bool base64_decode(const char *text, uint8_t *out, size_t room)
{
	uint32_t bits = 0, bit_count = 0;
	for (size_t used = 0; *text && *text != '='; text++) {
		const char *digit = strchr(digits, *text);
		if (!digit || used == room)
			return false;
		bits = bits << 6 | (uint32_t)(digit - digits);
		if ((bit_count += 6) >= 8)
			out[used++] = (uint8_t)(bits >> (bit_count -= 8));
	}
	return true;
}

size_t base64_decoded_bytes(const char *text)
{
	return strcspn(text, "=") * 3 / 4;
}
