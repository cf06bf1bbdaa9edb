#include "cases/native/hdf5/write.h"

#include <pthread.h>
#include <sys/param.h>

#include "base/strlist.h"
#include "base/text.h"

#define RUN_BYTES (4 << 20)
#define CHUNK_OVERHEAD_BYTES 128
#define DATASET_OVERHEAD_BYTES 8192

enum { BLOSC_LZ4 = 1, BLOSC_ZSTD = 5 };

static const struct filter {
	const char *name, *codec;
	int usual_level, most_level;
	const char *compressor; /* Inside blosc, with its number there. */
	unsigned compressor_code;
} filters[] = {
	{ "gzip", "zlib", 1, 9 },
	{ "deflate", "zlib", 1, 9 },
	{ "shuffle", "shuffle" },
	{ "fletcher32", "fletcher32" },
	{ "zstd", "zstd", 3, 22 },
	{ "blosc", "blosc", 5, 9, "zstd", BLOSC_ZSTD },
	{ "blosc-zstd", "blosc", 5, 9, "zstd", BLOSC_ZSTD },
	{ "blosc-lz4", "blosc", 5, 9, "lz4", BLOSC_LZ4 },
	{ "bitshuffle", "bitshuffle" },
	{ "bitshuffle-lz4", "bitshuffle" },
};

static const struct filter *find_filter(const char *name, struct error *err)
{
	struct suggestion near = { .word = name };
	for (size_t i = 0; i < ARRAY_LENGTH(filters); i++) {
		if (text_equal(name, filters[i].name))
			return &filters[i];
		suggestion_offer(&near, filters[i].name);
	}
	error_format(err, EXIT_BAD_INPUT, "codec: unknown filter '%s'; %s", name,
		     suggestion_hint(&near, "",
				     "use none, or any of gzip, shuffle, fletcher32, zstd, "
				     "blosc and bitshuffle-lz4, joined by +")
			     .text);
	return NULL;
}

/* With the values that each filter's own plug-in would store, which start with its version. */
static herr_t declare_filter(hid_t creation, const struct filter *filter,
			     const struct codec_step *step, int64_t chunk_bytes)
{
	unsigned id = step->codec->hdf5_id, item = (unsigned)step->item_bytes;
	unsigned level = (unsigned)step->level;
	unsigned blosc[] = { 2, 2, item, (unsigned)chunk_bytes, level, 1, filter->compressor_code };
	unsigned bitshuffle[] = { 0, 4, item, 0, 2 };
	if (id == H5Z_FILTER_SHUFFLE)
		return H5Pset_shuffle(creation);
	if (id == H5Z_FILTER_FLETCHER32)
		return H5Pset_fletcher32(creation);
	const unsigned *values = filter->compressor   ? blosc
				 : filter->most_level ? &level
						      : bitshuffle;
	size_t count = values == blosc	  ? ARRAY_LENGTH(blosc)
		       : values == &level ? 1
					  : ARRAY_LENGTH(bitshuffle);
	return H5Pset_filter(creation, (H5Z_filter_t)id, H5Z_FLAG_OPTIONAL, count, values);
}

/* Also declares them in `creation`, unless that is H5I_INVALID_HID. */
static int plan_filters(const struct dataset_plan *plan, struct codec_chain *chain, hid_t creation,
			struct error *err)
{
	scoped_strlist struct strlist names = { 0 };
	struct dtype dtype = plan->values.dtype;
	if (!text_equal(plan->codec, "none"))
		strlist_split(&names, plan->codec, '+');
	array_each(name, &names) {
		const struct filter *filter = find_filter(*name, err);
		struct codec_step *step =
			filter ? codec_chain_add(chain, filter->codec, NULL, dtype, err) : NULL;
		if (!step)
			return -1;
		if (filter->most_level && plan->level > filter->most_level)
			return error_input(err, "level: %s goes up to %d", *name,
					   filter->most_level);
		step->level = plan->level == SPEC_UNSET ? filter->usual_level : (int)plan->level;
		step->compressor = filter->compressor;
		if (creation >= 0 && declare_filter(creation, filter, step,
						    shape_bytes(&plan->chunks, dtype.bytes)) < 0)
			return hdf5_error(err, "cannot use %s", *name);
	}
	return 0;
}

int dataset_plan_init(struct dataset_plan *plan, const struct spec *spec, int64_t number,
		      struct error *err)
{
	struct array array = { .shape = spec->shape,
			       .chunks = spec->chunks.rank ? spec->chunks : spec->shape };
	*plan = (struct dataset_plan){ .chunks = spec->chunks, spec->codec, spec->level };
	if (dtype_parse(spec->dtype, &array.dtype, err) < 0)
		return error_prefix(err, "dtype");
	if (!strchr("iuf", array.dtype.kind) || array.dtype.big_endian ||
	    (array.dtype.kind == 'f' && array.dtype.bytes == 2))
		return error_input(err, "dtype: use a little-endian integer, float32 or float64");
	if (!spec->chunks.rank)
		array.chunks = shape_of_run(&spec->shape, array.dtype.bytes, RUN_BYTES);
	if (array_check(&array, err) < 0)
		return -1;
	for (int axis = 0; axis < plan->chunks.rank; axis++) /* libhdf5 allows no larger. */
		plan->chunks.size[axis] = MIN(plan->chunks.size[axis], spec->shape.size[axis]);
	if (shape_bytes(&plan->chunks, array.dtype.bytes) > UINT32_MAX)
		return error_input(err, "chunks: an HDF5 chunk must be under 4 GiB");
	int64_t seed = (int64_t)((uint64_t)spec->seed + ((uint64_t)number << 32));
	if (values_init(&plan->values, spec->values, seed, array.dtype, &spec->shape, err) < 0)
		return -1;
	return plan_filters(plan, &(struct codec_chain){ 0 }, H5I_INVALID_HID, err);
}

int64_t hdf5_disk_bytes(const struct spec *spec, int64_t datasets)
{
	struct dataset_plan plan;
	struct error unused;
	if (dataset_plan_init(&plan, spec, 0, &unused) < 0)
		return 0;
	const struct shape *chunks = plan.chunks.rank ? &plan.chunks : &spec->shape;
	struct shape grid = shape_grid(&spec->shape, chunks);
	double chunk_bytes = (double)shape_bytes(chunks, plan.values.dtype.bytes);
	double bytes = (double)shape_bytes(&grid, 1) * (chunk_bytes + CHUNK_OVERHEAD_BYTES);
	return (int64_t)MIN((bytes + DATASET_OVERHEAD_BYTES) * (double)datasets,
			    (double)MAX_ARRAY_BYTES);
}

hid_t hdf5_timeless_properties(hid_t class)
{
	hid_t properties = H5Pcreate(class);
	H5Pset_obj_track_times(properties, false);
	return properties;
}

hid_t hdf5_create_file(const char *path, struct error *err)
{
	hdf5_start();
	scoped_hid hid_t creation = hdf5_timeless_properties(H5P_FILE_CREATE);
	hid_t file = H5Fcreate(path, H5F_ACC_EXCL, creation, H5P_DEFAULT);
	return file >= 0 ? file : hdf5_error(err, "cannot create %s", path);
}

int hdf5_finish_file(hid_t file, int result, struct error *err)
{
	return H5Fclose(file) < 0 && result == 0 ? hdf5_error(err, "cannot write the file")
						 : result;
}

struct writing {
	const struct dataset_plan *plan;
	struct codec_chain codecs;
	struct shape box, grid;
	hid_t dataset, type;

	/* Chunks are written in order, so that the file is always the same and reads forwards. */
	pthread_mutex_t lock;
	pthread_cond_t has_turned;
	int64_t turn;
};

static herr_t put_run(const struct writing *writing, const int64_t *origin, const struct shape *box,
		      const uint8_t *items, struct error *err)
{
	struct extent corner = extent_of(origin, box->rank),
		      count = extent_of(box->size, box->rank);
	scoped_hid hid_t memory = H5Screate_simple(box->rank, count.size, NULL);
	scoped_hid hid_t stored = H5Dget_space(writing->dataset);
	H5Sselect_hyperslab(stored, H5S_SELECT_SET, corner.size, NULL, count.size, NULL);
	if (H5Dwrite(writing->dataset, writing->type, memory, stored, H5P_DEFAULT, items) < 0)
		return hdf5_error(err, "cannot write the file");
	return 0;
}

static int put_box(const struct writing *writing, const int64_t *origin, const struct shape *box,
		   struct bytes bytes, struct error *err)
{
	H5Eset_auto2(H5E_DEFAULT, NULL, NULL); /* It may be a setting of each thread. */
	if (!writing->plan->chunks.rank)
		return put_run(writing, origin, box, bytes.data, err);
	if (H5Dwrite_chunk(writing->dataset, H5P_DEFAULT, 0, extent_of(origin, box->rank).size,
			   bytes.length, bytes.data) < 0)
		return hdf5_error(err, "cannot write the file");
	return 0;
}

static int write_box(void *user, int64_t number, struct maker *maker, struct error *err)
{
	struct writing *writing = user;
	const struct values *values = &writing->plan->values;
	struct shape box = writing->box;
	int64_t origin[MAX_RANK];
	shape_unravel(&writing->grid, number, origin);
	for (int axis = 0; axis < box.rank; axis++) {
		origin[axis] *= box.size[axis];
		if (!writing->plan->chunks.rank)
			box.size[axis] =
				MIN(box.size[axis], values->shape.size[axis] - origin[axis]);
	}
	struct bytes bytes = { NULL, (size_t)shape_bytes(&box, values->dtype.bytes) };
	int result = pages_reserve(&maker->plain, bytes.length, 0, err);
	if (result == 0) {
		values_fill(values, origin, &box, maker->plain.data);
		bytes.data = maker->plain.data;
		result = codec_chain_encode(&writing->codecs, &maker->workspace, &bytes, err);
	}
	pthread_mutex_lock(&writing->lock);
	while (writing->turn != number)
		pthread_cond_wait(&writing->has_turned, &writing->lock);
	if (result == 0)
		result = put_box(writing, origin, &box, bytes, err);
	writing->turn++;
	pthread_cond_broadcast(&writing->has_turned);
	pthread_mutex_unlock(&writing->lock);
	return result;
}

static hid_t type_of(struct dtype dtype)
{
	if (dtype.kind == 'f')
		return H5Tcopy(dtype.bytes == 4 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
	hid_t type = H5Tcopy(dtype.kind == 'i' ? H5T_STD_I64LE : H5T_STD_U64LE);
	H5Tset_size(type, dtype.bytes);
	return type;
}

hid_t hdf5_write_dataset(hid_t parent, const char *path, const struct dataset_plan *plan,
			 const char *label, struct error *err)
{
	const struct shape *shape = &plan->values.shape;
	size_t item_bytes = plan->values.dtype.bytes;
	scoped_hid hid_t type = type_of(plan->values.dtype);
	scoped_hid hid_t space =
		H5Screate_simple(shape->rank, extent_of(shape->size, shape->rank).size, NULL);
	scoped_hid hid_t creation = hdf5_timeless_properties(H5P_DATASET_CREATE);
	scoped_hid hid_t linking = H5Pcreate(H5P_LINK_CREATE);
	struct writing writing = { plan, .box = plan->chunks, .type = type,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .has_turned = PTHREAD_COND_INITIALIZER };
	H5Pset_create_intermediate_group(linking, true);
	if (plan->chunks.rank)
		H5Pset_chunk(creation, shape->rank, extent_of(plan->chunks.size, shape->rank).size);
	else
		writing.box = shape_of_run(shape, item_bytes, RUN_BYTES);
	writing.grid = shape_grid(shape, &writing.box);
	if (plan_filters(plan, &writing.codecs, creation, err) < 0)
		return H5I_INVALID_HID;
	writing.dataset = H5Dcreate2(parent, path, type, space, linking, creation, H5P_DEFAULT);
	if (writing.dataset < 0)
		return hdf5_error(err, "cannot create the dataset '%s'", path);
	if (make_in_parallel(label, shape_bytes(&writing.grid, 1), shape_bytes(shape, item_bytes),
			     write_box, &writing, err) < 0)
		hdf5_release(&writing.dataset);
	return writing.dataset;
}
