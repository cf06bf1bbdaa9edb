/* The byte shuffle of HDF5 and numcodecs. */
#include <string.h>

#include "cases/native/codecs/codec.h"
#include "cases/native/codecs/planes.h"

static int set_item_bytes(struct codec_step *step, double bytes, struct error *err)
{
	if (!(bytes >= 0 && bytes <= MAX_ITEM_BYTES))
		return error_input(err, "its element size must be 0 to %d", MAX_ITEM_BYTES);
	step->item_bytes = bytes < 1 ? 1 : (size_t)bytes;
	return 0;
}

static int configure_shuffle(struct codec_step *step, const cJSON *configuration, struct error *err)
{
	const cJSON *size = json_get(configuration, "elementsize");
	return size ? set_item_bytes(step, cJSON_GetNumberValue(size), err) : 0;
}

static int configure_shuffle_hdf5(struct codec_step *step, const unsigned *values, size_t count,
				  struct error *err)
{
	return count ? set_item_bytes(step, values[0], err) : 0;
}

static size_t bound_shuffle(const struct codec_step *step, size_t plain_bytes)
{
	(void)step;
	return plain_bytes;
}

/* Bytes past the last whole item stay where they are. */
static int regroup(const struct codec_step *step, struct codec_io *io, __typeof__(join_bytes) *move,
		   struct error *err)
{
	size_t count = io->in_bytes / step->item_bytes, moved = count * step->item_bytes;
	if (io->in_bytes > io->out_bytes)
		return codec_too_large(err);
	move(io->out, io->in, count, step->item_bytes);
	memcpy(io->out + moved, io->in + moved, io->in_bytes - moved);
	io->out_bytes = io->in_bytes;
	return 0;
}

static int decode_shuffle(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	return regroup(step, io, join_bytes, err);
}

static int encode_shuffle(const struct codec_step *step, struct codec_io *io, struct error *err)
{
	return regroup(step, io, split_bytes, err);
}

const struct codec codec_shuffle = {
	.name = "shuffle",
	.hdf5_id = 2,
	.configure = configure_shuffle,
	.configure_hdf5 = configure_shuffle_hdf5,
	.bound = bound_shuffle,
	.decode = decode_shuffle,
	.encode = encode_shuffle,
};
