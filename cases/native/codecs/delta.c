/* numcodecs' delta filter: each item is stored as its difference from the one before. */
#include <string.h>

#include "cases/native/codecs/codec.h"

static bool is_integer(struct dtype dtype)
{
	return dtype.kind == 'i' || dtype.kind == 'u';
}

static int configure_delta(struct codec_step *step, const cJSON *configuration, struct error *err)
{
	const char *plain = json_get_text(configuration, "dtype");
	const char *stored = json_get_text(configuration, "astype");
	if (plain && dtype_parse(plain, &step->dtype, err) < 0)
		return -1;
	step->stored_dtype = step->dtype;
	if (stored && dtype_parse(stored, &step->stored_dtype, err) < 0)
		return -1;
	struct dtype a = step->dtype, b = step->stored_dtype;
	if ((is_integer(a) && is_integer(b)) ||
	    (a.kind == 'f' && b.kind == 'f' && a.bytes == b.bytes && a.bytes >= 4))
		return 0;
	return error_input(err, "%s stored as %s is not supported", dtype_name(a).text,
			   dtype_name(b).text);
}

static size_t bound_delta(const struct codec_step *step, size_t plain_bytes)
{
	return plain_bytes / step->dtype.bytes * step->stored_dtype.bytes;
}

/* Spelled out so that each copy has a constant size. */
static inline void move_item(void *to, const void *from, size_t bytes)
{
	if (bytes == 1)
		memcpy(to, from, 1);
	else if (bytes == 2)
		memcpy(to, from, 2);
	else if (bytes == 4)
		memcpy(to, from, 4);
	else
		memcpy(to, from, 8);
}

static inline uint64_t load_item(const uint8_t *at, struct dtype dtype)
{
	uint64_t item = 0;
	size_t spare_bits = 64 - 8 * dtype.bytes;
	move_item(&item, at, dtype.bytes);
	item = dtype.big_endian ? __builtin_bswap64(item) : item << spare_bits;
	return dtype.kind == 'i' ? (uint64_t)((int64_t)item >> spare_bits) : item >> spare_bits;
}

static inline void store_item(uint8_t *at, struct dtype dtype, uint64_t item)
{
	if (dtype.big_endian)
		item = __builtin_bswap64(item << (64 - 8 * dtype.bytes));
	move_item(at, &item, dtype.bytes);
}

static inline uint64_t add_items(struct dtype dtype, uint64_t a_bits, int sign, uint64_t b_bits)
{
	union {
		uint64_t bits;
		double wide;
		float narrow;
	} a = { a_bits }, b = { b_bits };
	if (is_integer(dtype))
		a.bits += (uint64_t)sign * b.bits;
	else if (dtype.bytes == sizeof a.wide)
		a.wide += sign * b.wide;
	else
		a.narrow += (float)sign * b.narrow;
	return a.bits;
}

/* `sign` is 1 to add differences up, and -1 to take them. */
static int convert(struct codec_io *io, struct dtype from, struct dtype to, int sign,
		   struct error *err)
{
	size_t count = io->in_bytes / from.bytes;
	uint64_t before = 0;
	if (io->in_bytes % from.bytes)
		return codec_corrupt(err);
	if (count > io->out_bytes / to.bytes)
		return codec_too_large(err);
	for (size_t i = 0; i < count; i++) {
		uint64_t in = load_item(io->in + i * from.bytes, from);
		uint64_t out = i ? add_items(to, in, sign, before) : in;
		store_item(io->out + i * to.bytes, to, out);
		before = sign > 0 ? out : in;
	}
	io->out_bytes = count * to.bytes;
	return 0;
}

static int decode_delta(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	return convert(io, step->stored_dtype, step->dtype, 1, err);
}

static int encode_delta(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	return convert(io, step->dtype, step->stored_dtype, -1, err);
}

const struct codec codec_delta = {
	.name = "delta",
	.configure = configure_delta,
	.bound = bound_delta,
	.decode = decode_delta,
	.encode = encode_delta,
};
