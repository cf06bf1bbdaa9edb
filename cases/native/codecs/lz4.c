/* LZ4 as numcodecs frames it: the plain size in four little-endian bytes, then one block. */
#include "cases/native/codecs/codec.h"

#ifdef HAVE_LZ4
#include <lz4.h>
#include <string.h>

#define HEADER_BYTES 4

static size_t bound_lz4(const struct codec_step *step, size_t plain_bytes)
{
	(void)step;
	return HEADER_BYTES + plain_bytes + plain_bytes / 255 + 16;
}

static int decode_lz4(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	int32_t plain_bytes;
	(void)step;
	if (io->in_bytes < HEADER_BYTES || io->in_bytes > INT32_MAX)
		return codec_corrupt(err);
	memcpy(&plain_bytes, io->in, HEADER_BYTES);
	if (plain_bytes < 0 || (size_t)plain_bytes > io->out_bytes)
		return codec_too_large(err);
	io->out_bytes = (size_t)plain_bytes;
	int result = LZ4_decompress_safe((const char *)io->in + HEADER_BYTES, (char *)io->out,
					 (int)io->in_bytes - HEADER_BYTES, plain_bytes);
	return result == plain_bytes ? 0 : codec_corrupt(err);
}

static int encode_lz4(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	(void)step;
	if (io->in_bytes > LZ4_MAX_INPUT_SIZE)
		return error_input(err, "a chunk must be under 2 GB");
	int32_t plain_bytes = (int32_t)io->in_bytes;
	memcpy(io->out, &plain_bytes, HEADER_BYTES);
	io->out_bytes = HEADER_BYTES + (size_t)LZ4_compress_default(
					       (const char *)io->in, (char *)io->out + HEADER_BYTES,
					       plain_bytes, LZ4_compressBound(plain_bytes));
	return 0;
}
#endif

const struct codec codec_lz4 = {
	.name = "lz4",
	.package = "liblz4-dev",
#ifdef HAVE_LZ4
	.bound = bound_lz4,
	.decode = decode_lz4,
	.encode = encode_lz4,
#endif
};
