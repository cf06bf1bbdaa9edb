/* Deflate in zlib's and gzip's wrappers, through libdeflate. */
#include <libdeflate.h>

#include "cases/native/codecs/codec.h"

#define USUAL_LEVEL 1

struct deflate_context {
	struct libdeflate_decompressor *inflater;
	struct libdeflate_compressor *deflater;
	int level;
};

extern const struct codec codec_gzip;

static struct deflate_context *context_of(struct codec_io *io)
{
	if (!*io->context)
		*io->context = xcalloc(1, sizeof(struct deflate_context));
	return *io->context;
}

static void free_deflate(void *user)
{
	struct deflate_context *context = user;
	libdeflate_free_decompressor(context->inflater);
	libdeflate_free_compressor(context->deflater);
	free(context);
}

static size_t bound_deflate(const struct codec_step *step, size_t plain_bytes)
{
	(void)step;
	return libdeflate_gzip_compress_bound(NULL, plain_bytes);
}

static int decode_deflate(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	struct deflate_context *context = context_of(io);
	bool is_gzip = step->codec == &codec_gzip;
	size_t read = 0, written = 0;
	if (!context->inflater && !(context->inflater = libdeflate_alloc_decompressor()))
		return error_system(err, "out of memory");
	do { /* A gzip file may have several members. */
		size_t in_bytes, out_bytes;
		enum libdeflate_result result =
			(is_gzip ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
				context->inflater, io->in + read, io->in_bytes - read,
				io->out + written, io->out_bytes - written, &in_bytes, &out_bytes);
		if (result != LIBDEFLATE_SUCCESS)
			return result == LIBDEFLATE_INSUFFICIENT_SPACE ? codec_too_large(err)
								       : codec_corrupt(err);
		read += in_bytes;
		written += out_bytes;
	} while (is_gzip && read < io->in_bytes && io->in[read]);
	io->out_bytes = written;
	return 0;
}

static int encode_deflate(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	struct deflate_context *context = context_of(io);
	int level = codec_level(step, USUAL_LEVEL);
	if (!context->deflater || context->level != level) {
		libdeflate_free_compressor(context->deflater);
		context->deflater = libdeflate_alloc_compressor(context->level = level);
	}
	if (!context->deflater)
		return error_input(err, "there is no level %d", level);
	io->out_bytes =
		(step->codec == &codec_gzip ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
			context->deflater, io->in, io->in_bytes, io->out, io->out_bytes);
	return 0;
}

#define DEFLATE                                                                     \
	.bound = bound_deflate, .decode = decode_deflate, .encode = encode_deflate, \
	.free_context = free_deflate

const struct codec codec_zlib = { "zlib", 1, DEFLATE };
const struct codec codec_gzip = { "gzip", DEFLATE };
