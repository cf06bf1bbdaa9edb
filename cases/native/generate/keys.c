#include "cases/native/generate/spec.h"

#define AT(field) offsetof(struct spec, field)

const struct spec_key spec_keys[] = {
	{ "size", "SIZE", KEY_SIZE, AT(size_bytes), "of plain bytes, as 16MiB" },
	{ "shape", "N,N,...", KEY_SHAPE, AT(shape), "of the array" },
	{ "chunks", "N,N,...", KEY_SHAPE, AT(chunks), "the shape of a chunk" },
	{ "shards", "N,N,...", KEY_SHAPE, AT(shards), "the shape of a shard of chunks (zarr3)" },
	{ "dtype", "TYPE", KEY_TEXT, AT(dtype), "NumPy's name of the type (default uint16)" },
	{ "codec", "NAME", KEY_TEXT, AT(codec), "none, zstd, blosc, gzip, zfp and so on" },
	{ "level", "N", KEY_COUNT, AT(level), "of compression (default: the codec's usual)" },
	{ "tolerance", "NUMBER", KEY_NUMBER, AT(tolerance), "the error that zfp may make" },
	{ "values", "KIND", KEY_TEXT, AT(values), "waves (default), counts or random" },
	{ "zarr_format", "2|3", KEY_COUNT, AT(zarr_format), "the store of an mdio volume" },
	{ "dataset", "NAME", KEY_TEXT, AT(dataset), "its path in an hdf5 file (default data)" },
	{ "datasets", "N", KEY_COUNT, AT(datasets), "how many in each file (hdf5, nwb, lindi)" },
	{ "files", "N", KEY_COUNT, AT(files), "make a folder of so many hdf5 files" },
	{ "groups", "N", KEY_COUNT, AT(groups), "small series beside the large ones (nwb, lindi)" },
	{ "seed", "N", KEY_COUNT, AT(seed), "picks the values (default 1)" },
	{ 0 },
};

const struct spec spec_defaults = {
	.size_bytes = SPEC_UNSET,
	.level = SPEC_UNSET,
	.zarr_format = SPEC_UNSET,
	.datasets = SPEC_UNSET,
	.files = SPEC_UNSET,
	.groups = SPEC_UNSET,
	.seed = 1,
};
