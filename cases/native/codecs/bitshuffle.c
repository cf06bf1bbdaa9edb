/*
 * Bitshuffle with LZ4, as HDF5's filter 32008 frames it. All numbers are big-endian: the plain size
 * (8 bytes) and the block size (4); then for each block its packed size (4) and an LZ4 block of bit
 * planes. The last block is cut to a multiple of 8 items, and the items left over follow as they
 * are.
 */
#include "cases/native/codecs/codec.h"

#ifdef HAVE_LZ4
#include <endian.h>
#include <lz4.h>
#include <string.h>
#include <sys/param.h>

#include "cases/native/codecs/planes.h"

#define HEADER_BYTES 12
#define USUAL_BLOCK_BYTES 8192
#define LEAST_BLOCK_ITEMS 128
#define MOST_BLOCK_BYTES (1 << 30)

enum { VALUE_ITEM_BYTES = 2, VALUE_BLOCK_ITEMS, VALUE_COMPRESSOR, COMPRESSOR_LZ4 = 2 };

/* `values` are as a file stores them, starting with the filter's version. */
static int configure_bitshuffle(struct codec_step *step, const unsigned *values, size_t count,
				struct error *err)
{
	if (!count)
		return 0;
	if (count <= VALUE_COMPRESSOR || values[VALUE_COMPRESSOR] != COMPRESSOR_LZ4)
		return error_input(err, "it can be read only together with LZ4");
	step->item_bytes = values[VALUE_ITEM_BYTES];
	step->block_items = values[VALUE_BLOCK_ITEMS];
	if (!step->item_bytes || step->item_bytes > MAX_ITEM_BYTES || step->block_items % 8 ||
	    step->block_items * step->item_bytes > MOST_BLOCK_BYTES)
		return error_input(err, "its element or block size is impossible");
	return 0;
}

static size_t block_bytes_of(const struct codec_step *step)
{
	size_t usual = MAX(USUAL_BLOCK_BYTES / step->item_bytes / 8 * 8, LEAST_BLOCK_ITEMS);
	return (step->block_items ? step->block_items : usual) * step->item_bytes;
}

static size_t bound_bitshuffle(const struct codec_step *step, size_t plain_bytes)
{
	size_t blocks = plain_bytes / block_bytes_of(step) + 1;
	return HEADER_BYTES + plain_bytes + plain_bytes / 255 + blocks * (4 + 16);
}

static void free_bitshuffle(void *context)
{
	pages_free(context);
	free(context);
}

/* Room for two blocks. */
static uint8_t *scratch_of(struct codec_io *io, size_t block_bytes, struct error *err)
{
	if (!*io->context)
		*io->context = xcalloc(1, sizeof(struct pages));
	struct pages *scratch = *io->context;
	return pages_reserve(scratch, 2 * block_bytes, 0, err) < 0 ? NULL : scratch->data;
}

static uint32_t load_be32(const uint8_t *at)
{
	uint32_t value;
	memcpy(&value, at, sizeof value);
	return be32toh(value);
}

static void store_be32(uint8_t *at, size_t value)
{
	uint32_t stored = htobe32((uint32_t)value);
	memcpy(at, &stored, sizeof stored);
}

static bool decode_block(struct bytes *in, uint8_t *out, size_t bytes, size_t item_bytes,
			 uint8_t *scratch)
{
	size_t count = bytes / item_bytes;
	size_t packed = in->length < 4 ? SIZE_MAX : load_be32(in->data);
	if (packed > INT32_MAX || packed > in->length - 4 ||
	    LZ4_decompress_safe((const char *)in->data + 4, (char *)scratch, (int)packed,
				(int)bytes) != (int)bytes)
		return false;
	*in = (struct bytes){ in->data + 4 + packed, in->length - 4 - packed };
	uint8_t *planes = item_bytes == 1 ? out : scratch + bytes;
	for (size_t at = 0; at < bytes; at += count)
		join_bits(planes + at, scratch + at, count);
	if (item_bytes > 1)
		join_bytes(out, planes, count, item_bytes);
	return true;
}

static int decode_bitshuffle(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	if (io->in_bytes < HEADER_BYTES)
		return codec_corrupt(err);
	uint64_t plain_bytes = (uint64_t)load_be32(io->in) << 32 | load_be32(io->in + 4);
	size_t block_bytes = load_be32(io->in + 8) ? load_be32(io->in + 8) : block_bytes_of(step);
	if (plain_bytes > io->out_bytes)
		return codec_too_large(err);
	if (block_bytes % (8 * step->item_bytes) || block_bytes > MOST_BLOCK_BYTES)
		return codec_corrupt(err);
	size_t left_over = plain_bytes % (8 * step->item_bytes), end = plain_bytes - left_over;
	struct bytes in = { io->in + HEADER_BYTES, io->in_bytes - HEADER_BYTES };
	uint8_t *scratch = scratch_of(io, MIN(block_bytes, end), err);
	if (!scratch)
		return -1;
	for (size_t at = 0; at < end; at += block_bytes)
		if (!decode_block(&in, io->out + at, MIN(block_bytes, end - at), step->item_bytes,
				  scratch))
			return codec_corrupt(err);
	if (in.length < left_over)
		return codec_corrupt(err);
	memcpy(io->out + end, in.data, left_over);
	io->out_bytes = plain_bytes;
	return 0;
}

static int encode_bitshuffle(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	size_t block_bytes = block_bytes_of(step), used = HEADER_BYTES;
	size_t left_over = io->in_bytes % (8 * step->item_bytes), end = io->in_bytes - left_over;
	uint8_t *planes = scratch_of(io, block_bytes, err);
	if (!planes)
		return -1;
	uint8_t *bits = planes + block_bytes;
	store_be32(io->out, (uint64_t)io->in_bytes >> 32);
	store_be32(io->out + 4, io->in_bytes);
	store_be32(io->out + 8, block_bytes);
	for (size_t from = 0; from < end; from += block_bytes) {
		size_t bytes = MIN(block_bytes, end - from), count = bytes / step->item_bytes;
		split_bytes(planes, io->in + from, count, step->item_bytes);
		for (size_t at = 0; at < bytes; at += count)
			split_bits(bits + at, planes + at, count);
		size_t packed =
			(size_t)LZ4_compress_default((char *)bits, (char *)io->out + used + 4,
						     (int)bytes, LZ4_compressBound((int)bytes));
		store_be32(io->out + used, packed);
		used += 4 + packed;
	}
	memcpy(io->out + used, io->in + end, left_over);
	io->out_bytes = used + left_over;
	return 0;
}
#endif

const struct codec codec_bitshuffle = {
	.name = "bitshuffle",
	.hdf5_id = 32008,
	.package = "liblz4-dev",
#ifdef HAVE_LZ4
	.configure_hdf5 = configure_bitshuffle,
	.bound = bound_bitshuffle,
	.decode = decode_bitshuffle,
	.encode = encode_bitshuffle,
	.free_context = free_bitshuffle,
#endif
};
