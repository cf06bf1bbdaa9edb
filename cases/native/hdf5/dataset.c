#include "cases/native/hdf5/dataset.h"

#include <sys/param.h>

#include "cases/native/hdf5/direct.h"
#include "cases/native/hdf5/tiles.h"
#include "cases/native/hdf5/types.h"

#define RUN_BYTES (4 << 20)
#define MOST_FILTER_VALUES 32
#define SLOTS_PER_CACHED_CHUNK 10
#define MOST_CACHE_SLOTS (1 << 20)

static int describe_array(struct hdf5_dataset *dataset, hid_t creation, struct error *err)
{
	struct array *array = &dataset->source.array;
	scoped_hid hid_t space = H5Dget_space(dataset->id);
	struct extent chunks = { 0 };
	if (!hdf5_describe_type(dataset->type, &array->dtype))
		return error_input(
			err,
			"its items are strings, lists or references; only types of a fixed size can be read");
	array->shape = hdf5_describe_space(space);
	dataset->is_chunked = H5Pget_layout(creation) == H5D_CHUNKED;
	array->chunks =
		dataset->is_chunked
			? shape_of_extent(&chunks, H5Pget_chunk(creation, MAX_RANK, chunks.size))
			: shape_of_run(&array->shape, MAX(array->dtype.bytes, 1), RUN_BYTES);
	if (array_check(array, err) < 0)
		return -1;
	array->fill = dataset->fill = xcalloc(1, array->dtype.bytes);
	/* The sources of a virtual dataset may have no fill value, whatever it has itself. */
	dataset->may_leave_gaps = !hdf5_read_fill(creation, dataset->type, dataset->fill) ||
				  H5Pget_layout(creation) == H5D_VIRTUAL;
	if (array->dtype.big_endian)
		dtype_swap(array->dtype, dataset->fill, array->dtype.bytes);
	return 0;
}

/* Returns 1 if our codecs decode it, 0 if only libhdf5 does and may, or -1. */
static int describe_filters(struct hdf5_dataset *dataset, hid_t creation, struct error *err)
{
	struct chunked_array *source = &dataset->source;
	int is_ours = 1;
	for (int i = 0; i < H5Pget_nfilters(creation); i++) {
		unsigned values[MOST_FILTER_VALUES], flags;
		size_t count = MOST_FILTER_VALUES;
		char name[40] = "";
		H5Z_filter_t id = H5Pget_filter2(creation, (unsigned)i, &flags, &count, values,
						 sizeof name, name, NULL);
		if (codec_chain_add_hdf5(&source->codecs, (unsigned)id, values,
					 MIN(count, MOST_FILTER_VALUES), source->array.dtype, err))
			continue;
		if (hdf5_filter_is_ours(id))
			return -1;
		if (H5Zfilter_avail(id) <= 0)
			return *name ? error_prefix(err, "filter '%s'", name) : -1;
		if (dataset->settings.method == METHOD_DIRECT)
			return error_input(
				err,
				"only libhdf5 decodes its filter %d (%s); use --method library", id,
				name);
		is_ours = 0;
	}
	return is_ours;
}

int hdf5_check_external_storage(hid_t dataset, struct error *err)
{
	scoped_hid hid_t creation = H5Dget_create_plist(dataset);
	if (driver_saw_foreign() && H5Pget_external_count(creation) > 0)
		return error_input(err, "a remote file may not keep its data in local files");
	return 0;
}

static int describe_storage(struct hdf5_dataset *dataset, hid_t creation, struct error *err)
{
	int is_ours = describe_filters(dataset, creation, err);
	scoped_hid hid_t stored_type = H5Dget_type(dataset->id);
	unsigned options = 0;
	if (is_ours < 0 || hdf5_check_external_storage(dataset->id, err) < 0)
		return -1;
	if (!is_ours || H5Tequal(stored_type, dataset->type) <= 0 ||
	    H5Pget_external_count(creation) > 0)
		return 0;
	if (dataset->is_chunked) {
		H5Pget_chunk_opts(creation, &options);
		dataset->has_plain_edges = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
		dataset->source.locate = hdf5_locate_chunk;
	} else if (H5Pget_layout(creation) == H5D_CONTIGUOUS) {
		dataset->holder = hdf5_location_of(dataset->id);
		dataset->offset =
			H5Dget_storage_size(dataset->id) ? (int64_t)H5Dget_offset(dataset->id) : -1;
		dataset->source.locate = hdf5_locate_run;
	}
	dataset->source.user = dataset;
	return 0;
}

static int open_and_describe(struct hdf5_dataset *dataset, hid_t file, const char *path,
			     struct error *err)
{
	if ((dataset->id = H5Dopen2(file, path, H5P_DEFAULT)) < 0)
		return hdf5_failure(err);
	dataset->type = hdf5_memory_type(dataset->id);
	scoped_hid hid_t creation = H5Dget_create_plist(dataset->id);
	if (creation < 0)
		return hdf5_failure(err);
	return describe_array(dataset, creation, err) < 0
		       ? -1
		       : describe_storage(dataset, creation, err);
}

/* A larger cache is no use without more slots, and their number depends on the size of a chunk. */
static int reopen_with_cache(struct hdf5_dataset *dataset, hid_t file, const char *path,
			     struct error *err)
{
	const struct array *array = &dataset->source.array;
	int64_t cache_bytes = dataset->settings.cache_bytes;
	int64_t fitting = cache_bytes / shape_bytes(&array->chunks, array->dtype.bytes);
	size_t slots = (size_t)MIN(fitting + 1, MOST_CACHE_SLOTS) * SLOTS_PER_CACHED_CHUNK + 1;
	scoped_hid hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
	H5Pset_chunk_cache(access, slots, (size_t)cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT);
	hdf5_release(&dataset->id);
	dataset->id = H5Dopen2(file, path, access);
	return dataset->id < 0 ? hdf5_error(err, "cannot open %s", dataset->name) : 0;
}

int hdf5_dataset_open(struct hdf5_dataset *dataset, const struct hdf5_file *file, const char *path,
		      struct dataset_settings settings, struct error *err)
{
	*dataset = (struct hdf5_dataset){ .name = xasprintf("'%s' in %s", path, file->location),
					  .settings = settings };
	if (open_and_describe(dataset, file->id, path, err) < 0 || hdf5_check_ignored(err) < 0)
		return error_prefix(err, "cannot read %s", dataset->name);
	if (!dataset->source.locate)
		dataset->settings.method = METHOD_LIBRARY;
	else if (settings.method == METHOD_BEST)
		dataset->settings.method = METHOD_DIRECT;
	return settings.cache_bytes < 0 ? 0 : reopen_with_cache(dataset, file->id, path, err);
}

int hdf5_dataset_read(struct hdf5_dataset *dataset, const struct selection *selection,
		      struct store *store, uint8_t *result, uint64_t *sum, struct error *err)
{
	if (dataset->settings.method == METHOD_DIRECT)
		return hdf5_read_directly(dataset, selection, store, result, sum, err);
	return hdf5_read_tiles(dataset, selection, store, result, sum, err);
}

void hdf5_dataset_close(struct hdf5_dataset *dataset)
{
	hdf5_release(&dataset->type);
	hdf5_release(&dataset->id);
	free(take(dataset->name));
	free(take(dataset->fill));
	free(take(dataset->holder));
}
