/* The first byte picks a layout, and the rest is a shard: no chunk may lie outside it. */
#include "cases/native/pipeline/shard.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size--)
		return 0;
	uint8_t choice = *data++;
	struct shape shard = { 2, { 4, 6 } };
	struct shard_layout layout = { { 2, { 2, 3 } },
				       { choice & 1, !(choice & 1) },
				       .index_big_endian = choice & 2 };
	struct shard_index index;
	struct error err;
	if (choice & 4)
		codec_chain_add(&layout.index_codecs, "crc32c", NULL, (struct dtype){ 'u', 8 },
				&err);
	size_t index_bytes = (size_t)shard_index_bytes(&layout, &shard);
	struct bytes stored = { data, size < index_bytes ? size : index_bytes };
	if (shard_index_parse(&index, &layout, &shard, stored, (int64_t)size, 100, &err) < 0)
		return 0;
	for (int64_t i = 0, offset, length; i < 4; i++)
		if (shard_index_find(&index, (int64_t[]){ i / 2, i % 2 }, &offset, &length, &err) ==
			    0 &&
		    (offset < 0 || length < -1 || offset + length > (int64_t)size))
			abort();
	return 0;
}
