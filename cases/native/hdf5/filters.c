/* Blosc, Zstandard and bitshuffle for H5Dread, so that no plug-in has to be installed. */
#include <endian.h>
#include <string.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#include "cases/native/hdf5/library.h"

#define BLOSC_ID 32001
#define BITSHUFFLE_ID 32008
#define ZSTD_ID 32015
#define BLOSC_SIZE_OFFSET 4

/* libhdf5 does not tell a filter how large a chunk is, but each of these streams starts with it. */
static uint64_t declared_bytes(unsigned id, struct bytes stored)
{
	uint64_t wide;
	uint32_t narrow;
	if (stored.length < sizeof wide)
		return UINT64_MAX;
#ifdef HAVE_ZSTD
	if (id == ZSTD_ID)
		return ZSTD_getFrameContentSize(stored.data, stored.length);
#endif
	memcpy(&wide, stored.data, sizeof wide);
	memcpy(&narrow, stored.data + BLOSC_SIZE_OFFSET, sizeof narrow);
	return id == BLOSC_ID ? le32toh(narrow) : be64toh(wide);
}

/* Leaves the chunk in *plain, which the caller frees with H5free_memory even after an error. */
static int decode(unsigned id, const unsigned *values, size_t count, struct bytes *chunk,
		  void **plain, struct error *err)
{
	static struct codec_workspace workspace; /* libhdf5 runs one filter at a time. */
	struct codec_chain chain = { 0 };
	uint64_t bytes = declared_bytes(id, *chunk);
	if (!codec_chain_add_hdf5(&chain, id, values, count, (struct dtype){ 'u', 1 }, err))
		return -1;
	if (!bytes || bytes > UINT32_MAX)
		return codec_corrupt(err);
	if (!(*plain = H5allocate_memory(bytes, false)))
		return error_system(err, "out of memory");
	return codec_chain_decode(&chain, &workspace, (struct decoding){ bytes, .into = *plain },
				  chunk, err);
}

static size_t run_filter(unsigned id, unsigned flags, size_t count, const unsigned *values,
			 size_t bytes, size_t *room, void **buffer)
{
	struct bytes chunk = { *buffer, bytes };
	struct error err;
	void *plain = NULL;
	if (!(flags & H5Z_FLAG_REVERSE)) /* Chunks are written already encoded. */
		return 0;
	if (decode(id, values, count, &chunk, &plain, &err) < 0) {
		H5free_memory(plain);
		hdf5_blame(&err);
		return 0;
	}
	H5free_memory(*buffer);
	*buffer = plain;
	return *room = chunk.length;
}

/* Nor does it tell a filter which one it is. */
#define FILTER(name, id)                                                                       \
	static size_t name(unsigned flags, size_t count, const unsigned *values, size_t bytes, \
			   size_t *room, void **buffer)                                        \
	{                                                                                      \
		return run_filter(id, flags, count, values, bytes, room, buffer);              \
	}
FILTER(run_blosc, BLOSC_ID)
FILTER(run_bitshuffle, BITSHUFFLE_ID)
FILTER(run_zstd, ZSTD_ID)

bool hdf5_filter_is_ours(H5Z_filter_t id)
{
	struct error not_built;
	return id >= H5Z_FILTER_RESERVED && codec_by_hdf5_id((unsigned)id, &not_built);
}

void hdf5_register_filters(void)
{
	static const H5Z_class2_t filters[] = {
		{ H5Z_CLASS_T_VERS, BLOSC_ID, 1, 1, "blosc", .filter = run_blosc },
		{ H5Z_CLASS_T_VERS, BITSHUFFLE_ID, 1, 1, "bitshuffle", .filter = run_bitshuffle },
		{ H5Z_CLASS_T_VERS, ZSTD_ID, 1, 1, "zstd", .filter = run_zstd },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
		if (hdf5_filter_is_ours(filters[i].id))
			H5Zregister(&filters[i]);
}
