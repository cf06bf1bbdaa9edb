#include "cases/native/generate/spec.h"

#define AT(field) offsetof(struct spec, field)

const struct spec_key spec_keys[] = {
	{ "size", "SIZE", KEY_SIZE, AT(size_bytes), "the size of a plain file, such as 16MiB" },
	{ "shape", "N,N,...", KEY_SHAPE, AT(shape), "the shape of the array, such as 512,512,512" },
	{ "chunks", "N,N,...", KEY_SHAPE, AT(chunks), "the shape of a chunk" },
	{ "shards", "N,N,...", KEY_SHAPE, AT(shards), "the shape of a shard of chunks (zarr3)" },
	{ "dtype", "TYPE", KEY_TEXT, AT(dtype), "NumPy's name of the type (default uint16)" },
	{ "codec", "NAME", KEY_TEXT, AT(codec), "none, zstd, blosc, gzip, zfp and so on" },
	{ "level", "N", KEY_COUNT, AT(level),
	  "the compression level (default: the codec's usual level)" },
	{ "tolerance", "NUMBER", KEY_NUMBER, AT(tolerance),
	  "the largest absolute error that zfp may make" },
	{ "values", "KIND", KEY_TEXT, AT(values), "waves (default), counts or random" },
	{ "zarr_format", "2|3", KEY_COUNT, AT(zarr_format),
	  "the Zarr version of an mdio volume: 2 or 3" },
	{ "dataset", "NAME", KEY_TEXT, AT(dataset),
	  "the dataset's path in an hdf5 file (default data)" },
	{ "datasets", "N", KEY_COUNT, AT(datasets),
	  "the number of datasets in each file (hdf5, nwb, lindi)" },
	{ "files", "N", KEY_COUNT, AT(files), "make a folder with this many hdf5 files" },
	{ "groups", "N", KEY_COUNT, AT(groups),
	  "the number of small extra time series (nwb, lindi)" },
	{ "seed", "N", KEY_COUNT, AT(seed), "the seed of the random values (default 1)" },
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
