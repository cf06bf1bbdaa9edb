#include "cases/native/codecs/codec.h"

#ifdef HAVE_BLOSC
#include <blosc.h>

#define USUAL_LEVEL 5

static size_t bound_blosc(const struct codec_step *step, size_t plain_bytes)
{
	(void)step;
	return plain_bytes + BLOSC_MAX_OVERHEAD;
}

static int decode_blosc(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	size_t plain_bytes;
	(void)step;
	/* Decompressing trusts the sizes in the header. */
	if (blosc_cbuffer_validate(io->in, io->in_bytes, &plain_bytes) < 0)
		return codec_corrupt(err);
	if (plain_bytes > io->out_bytes)
		return codec_too_large(err);
	int result = blosc_decompress_ctx(io->in, io->out, plain_bytes, 1);
	io->out_bytes = plain_bytes;
	return result < 0 || (size_t)result != plain_bytes ? codec_corrupt(err) : 0;
}

static int encode_blosc(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	int level = codec_level(step, USUAL_LEVEL);
	if (io->in_bytes > BLOSC_MAX_BUFFERSIZE)
		return error_input(err, "a chunk must be under 2 GiB");
	int result = blosc_compress_ctx(level, step->shuffle, step->item_bytes, io->in_bytes,
					io->in, io->out, io->out_bytes, step->compressor, 0, 1);
	io->out_bytes = (size_t)result;
	return result > 0 ? 0
			  : error_system(err, "cannot compress with %s at level %d",
					 step->compressor, level);
}
#endif

const struct codec codec_blosc = {
	.name = "blosc",
	.hdf5_id = 32001,
	.package = "libblosc-dev",
#ifdef HAVE_BLOSC
	.bound = bound_blosc,
	.decode = decode_blosc,
	.encode = encode_blosc,
#endif
};
