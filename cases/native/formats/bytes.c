/* Any object as it is: an array of bytes whose chunks are ranges of --block. */
#include <sys/param.h>

#include "cases/native/formats/format.h"

#define DEFAULT_BLOCK_BYTES (4 << 20)

struct object {
	const char *location;
	int64_t bytes, block_bytes;
};

static int locate_block(void *user, const int64_t *index, struct chunk_place *place,
			struct error *err)
{
	const struct object *object = user;
	(void)err;
	place->kind = CHUNK_STORED;
	buffer_add_text(&place->location, object->location);
	place->offset = *index * object->block_bytes;
	place->length = MIN(object->block_bytes, object->bytes - place->offset);
	place->may_be_short = true;
	return 0;
}

static int read_bytes(struct reading *reading, struct error *err)
{
	const struct read_settings *settings = reading->settings;
	if (reading_fetch_head(reading, err) < 0)
		return -1;
	if (settings->dataset)
		return error_input(err,
				   "%s is not in a format that has datasets, such as Zarr or HDF5",
				   reading->location);
	struct object object = { reading->location, reading_fetch_size(reading, err),
				 settings->block_bytes ? settings->block_bytes
						       : DEFAULT_BLOCK_BYTES };
	if (object.bytes < 0)
		return -1;
	object.block_bytes = MAX(MIN(object.block_bytes, object.bytes), 1);
	struct chunked_array source = {
		.array = { { 'u', 1 }, { 1, { object.bytes } }, { 1, { object.block_bytes } } },
		.locate = locate_block,
		.user = &object,
	};
	return reading_measure_chunks(reading, &source, err);
}

static bool claims_anything(const uint8_t *head, size_t head_bytes)
{
	(void)head;
	(void)head_bytes;
	return true;
}

const struct format format_bytes_of_file = { "bytes", .claims = claims_anything,
					     .read = read_bytes };
