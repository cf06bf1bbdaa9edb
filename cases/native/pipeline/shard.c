#include "cases/native/pipeline/shard.h"

#include <inttypes.h>
#include <string.h>

static int64_t inner_count(const struct shard_layout *layout, const struct shape *shard)
{
	struct shape grid = shape_grid(shard, &layout->inner);
	return shape_bytes(&grid, 1);
}

int shard_check(const struct shard_layout *layout, const struct shape *shard, struct error *err)
{
	bool divides = layout->inner.rank == shard->rank;
	for (int axis = 0; divides && axis < shard->rank; axis++)
		divides = layout->inner.size[axis] > 0 &&
			  shard->size[axis] % layout->inner.size[axis] == 0;
	if (!divides)
		return error_input(err, "chunks of %s do not divide shards of %s",
				   shape_format(&layout->inner).text, shape_format(shard).text);
	if (inner_count(layout, shard) > MAX_INNER_CHUNKS)
		return error_input(err, "a shard has more chunks than the limit of %" PRId64,
				   MAX_INNER_CHUNKS);
	for (size_t i = 0; i < layout->index_codecs.count; i++)
		if (!layout->index_codecs.steps[i].codec->is_checksum)
			return error_input(err, "a shard's index cannot use the codec %s",
					   layout->index_codecs.steps[i].codec->name);
	return 0;
}

int64_t shard_index_bytes(const struct shard_layout *layout, const struct shape *shard)
{
	return (int64_t)codec_chain_bound(&layout->index_codecs,
					  (size_t)inner_count(layout, shard) * SHARD_ENTRY_BYTES);
}

int shard_index_parse(struct shard_index *index, const struct shard_layout *layout,
		      const struct shape *shard, struct bytes stored, int64_t shard_bytes,
		      int64_t most_chunk_bytes, struct error *err)
{
	scoped_codec_workspace struct codec_workspace workspace = { 0 };
	struct decoding decoding = { (size_t)inner_count(layout, shard) * SHARD_ENTRY_BYTES };
	if (codec_chain_decode(&layout->index_codecs, &workspace, decoding, &stored, err) < 0)
		return error_prefix(err, "its index");
	*index = (struct shard_index){ layout, shape_grid(shard, &layout->inner), stored.data,
				       shard_bytes < 0 ? MAX_ARRAY_BYTES : shard_bytes,
				       most_chunk_bytes };
	return 0;
}

int shard_index_find(const struct shard_index *index, const int64_t *inner, int64_t *offset,
		     int64_t *length, struct error *err)
{
	int64_t number = 0;
	for (int position = 0; position < index->grid.rank; position++) {
		int axis = index->layout->index_order[position];
		number = number * index->grid.size[axis] + inner[axis];
	}
	uint64_t entry[2], end = (uint64_t)index->shard_bytes;
	memcpy(entry, index->entries + number * SHARD_ENTRY_BYTES, sizeof entry);
	if (index->layout->index_big_endian)
		dtype_swap((struct dtype){ 'u', sizeof *entry }, (uint8_t *)entry, sizeof entry);
	*offset = 0;
	*length = -1;
	if (entry[0] == UINT64_MAX && entry[1] == UINT64_MAX)
		return 0;
	if (entry[0] > end || entry[1] > end - entry[0])
		return error_input(err, "its index puts chunk %" PRId64 " past its end", number);
	if (entry[1] > (uint64_t)index->most_chunk_bytes)
		return error_input(err, "its index gives chunk %" PRId64 " an impossible size",
				   number);
	*offset = (int64_t)entry[0];
	*length = (int64_t)entry[1];
	return 0;
}
