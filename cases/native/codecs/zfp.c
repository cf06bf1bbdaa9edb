/* ZFP as numcodecs' zfpy writes it: a full header, which gives the type, shape and mode. */
#include "cases/native/codecs/codec.h"

#ifdef HAVE_ZFP
#include <string.h>
#include <sys/param.h>
#include <zfp.h>

#define MOST_AXES 4
#define HEADER_ROOM_BYTES 64
#define WORD_BYTES 8 /* Most builds of libzfp read so many at a time. */

struct zfp_context {
	zfp_stream *stream;
	zfp_field *field;
	struct pages padded;
};

static struct zfp_context *context_of(struct codec_io *io)
{
	struct zfp_context *context = *io->context;
	if (!context) {
		context = *io->context = xcalloc(1, sizeof *context);
		context->stream = zfp_stream_open(NULL);
		context->field = zfp_field_alloc();
	}
	return context;
}

static void free_zfp(void *user)
{
	struct zfp_context *context = user;
	stream_close(zfp_stream_bit_stream(context->stream));
	zfp_stream_close(context->stream);
	zfp_field_free(context->field);
	pages_free(&context->padded);
	free(context);
}

static void attach(zfp_stream *stream, void *bytes, size_t length)
{
	stream_close(zfp_stream_bit_stream(stream));
	zfp_stream_set_bit_stream(stream, stream_open(bytes, length));
	zfp_stream_rewind(stream);
}

/* Whatever the bits say, a block takes no more than this, or than its fixed rate. */
static size_t most_coded_bytes(const struct shape *shape, size_t item_bytes,
			       size_t least_block_bits)
{
	size_t blocks = 1, items = 1;
	for (int axis = 0; axis < shape->rank; axis++, items *= 4)
		blocks *= howmany((size_t)shape->size[axis], 4);
	return HEADER_ROOM_BYTES +
	       blocks * MAX(items * item_bytes + items / 4 + 16, least_block_bits / 8 + 1);
}

static size_t bound_zfp(const struct codec_step *step, size_t plain_bytes)
{
	/* A decoder is not told the shape, and thin chunks are padded to blocks of 4 on each axis.
	 */
	return step->shape.rank ? most_coded_bytes(&step->shape, step->dtype.bytes, 0)
				: 8 * plain_bytes + 65536;
}

static struct shape shape_of(const zfp_field *field)
{
	size_t sizes[MOST_AXES] = { 0 };
	struct shape shape = { (int)zfp_field_dimensionality(field) };
	zfp_field_size(field, sizes);
	for (int axis = 0; axis < shape.rank; axis++)
		shape.size[axis] = (int64_t)sizes[axis];
	return shape;
}

/* libzfp never checks for the end of its input, so it gets a copy with room for the worst. */
static int decode_zfp(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	struct zfp_context *context = context_of(io);
	uint64_t header[HEADER_ROOM_BYTES / 8] = { 0 };
	unsigned least_block_bits;
	(void)step;
	memcpy(header, io->in, MIN(io->in_bytes, sizeof header));
	attach(context->stream, header, sizeof header);
	size_t header_bits = zfp_read_header(context->stream, context->field, ZFP_HEADER_FULL);
	if (!header_bits)
		return codec_corrupt(err);
	struct shape shape = shape_of(context->field);
	size_t item_bytes = zfp_type_size(zfp_field_type(context->field));
	size_t plain_bytes = (size_t)shape_bytes(&shape, item_bytes);
	if (plain_bytes > io->out_bytes)
		return codec_too_large(err);
	zfp_stream_params(context->stream, &least_block_bits, NULL, NULL, NULL);
	size_t room = MAX(most_coded_bytes(&shape, item_bytes, least_block_bits), io->in_bytes);
	if (pages_reserve(&context->padded, room + WORD_BYTES, 0, err) < 0)
		return -1;
	memcpy(context->padded.data, io->in, io->in_bytes);
	attach(context->stream, context->padded.data, room);
	stream_rseek(zfp_stream_bit_stream(context->stream), header_bits);
	zfp_field_set_pointer(context->field, io->out);
	size_t used = zfp_decompress(context->stream, context->field);
	io->out_bytes = plain_bytes;
	return used && used <= roundup(io->in_bytes, stream_word_bits / 8) ? 0 : codec_corrupt(err);
}

static int describe_field(zfp_field *field, const struct codec_step *step, struct error *err)
{
	const struct shape *shape = &step->shape;
	struct dtype dtype = step->dtype;
	if (dtype.kind != 'f' || dtype.bytes < 4 || shape->rank < 1 || shape->rank > MOST_AXES)
		return error_input(err, "it takes float32 or float64, in 1 to 4 axes");
	zfp_field_set_type(field, dtype.bytes == 4 ? zfp_type_float : zfp_type_double);
	size_t sizes[MOST_AXES] = { 0 }; /* zfp counts axes from the fastest. */
	for (int axis = 0; axis < shape->rank; axis++)
		sizes[axis] = (size_t)shape->size[shape->rank - 1 - axis];
	zfp_field_set_size_4d(field, sizes[0], sizes[1], sizes[2], sizes[3]);
	return 0;
}

static int encode_zfp(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	struct zfp_context *context = context_of(io);
	if (describe_field(context->field, step, err) < 0)
		return -1;
	zfp_field_set_pointer(context->field, (void *)io->in);
	if (step->tolerance > 0)
		zfp_stream_set_accuracy(context->stream, step->tolerance);
	else
		zfp_stream_set_reversible(context->stream);
	attach(context->stream, io->out, io->out_bytes);
	if (!zfp_write_header(context->stream, context->field, ZFP_HEADER_FULL))
		return error_input(err, "a chunk is too long on one axis");
	size_t used = zfp_compress(context->stream, context->field);
	io->out_bytes = roundup(used, WORD_BYTES);
	memset(io->out + used, 0, io->out_bytes - used);
	return 0;
}
#endif

const struct codec codec_zfpy = {
	.name = "zfpy",
	.package = "libzfp-dev",
#ifdef HAVE_ZFP
	.bound = bound_zfp,
	.decode = decode_zfp,
	.encode = encode_zfp,
	.free_context = free_zfp,
#endif
};
