#include "cases/native/codecs/codec.h"

#ifdef HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

struct zstd_context {
	ZSTD_DCtx *decoder;
	ZSTD_CCtx *encoder;
};

static struct zstd_context *context_of(struct codec_io *io)
{
	if (!*io->context)
		*io->context = xcalloc(1, sizeof(struct zstd_context));
	return *io->context;
}

static void free_zstd(void *user)
{
	struct zstd_context *context = user;
	ZSTD_freeDCtx(context->decoder);
	ZSTD_freeCCtx(context->encoder);
	free(context);
}

static size_t bound_zstd(const struct codec_step *step, size_t plain_bytes)
{
	(void)step;
	return ZSTD_compressBound(plain_bytes);
}

static int decode_zstd(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	struct zstd_context *context = context_of(io);
	(void)step;
	if (!context->decoder && !(context->decoder = ZSTD_createDCtx()))
		return error_system(err, "out of memory");
	size_t result =
		ZSTD_decompressDCtx(context->decoder, io->out, io->out_bytes, io->in, io->in_bytes);
	if (ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall)
		return codec_too_large(err);
	io->out_bytes = result;
	return ZSTD_isError(result) || !io->in_bytes ? codec_corrupt(err) : 0;
}

static int encode_zstd(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	struct zstd_context *context = context_of(io);
	if (!context->encoder && !(context->encoder = ZSTD_createCCtx()))
		return error_system(err, "out of memory");
	io->out_bytes = ZSTD_compressCCtx(context->encoder, io->out, io->out_bytes, io->in,
					  io->in_bytes, codec_level(step, ZSTD_CLEVEL_DEFAULT));
	return ZSTD_isError(io->out_bytes)
		       ? error_system(err, "%s", ZSTD_getErrorName(io->out_bytes))
		       : 0;
}
#endif

const struct codec codec_zstd = {
	.name = "zstd",
	.hdf5_id = 32015,
	.package = "libzstd-dev",
#ifdef HAVE_ZSTD
	.bound = bound_zstd,
	.decode = decode_zstd,
	.encode = encode_zstd,
	.free_context = free_zstd,
#endif
};
