#include "cases/native/hdf5/dataset.h"

#include <sys/param.h>

#include "base/text.h"

#define RUN_BYTES (4 << 20)
#define MOST_FILTER_VALUES 32
#define SLOTS_PER_CACHED_CHUNK 10
#define MOST_CACHE_SLOTS (1 << 20)

static bool is_self_contained(hid_t type)
{
	H5T_class_t class = H5Tget_class(type);
	if (class == H5T_ARRAY) {
		scoped_hid hid_t item = H5Tget_super(type);
		return is_self_contained(item);
	}
	for (int i = 0; class == H5T_COMPOUND && i < H5Tget_nmembers(type); i++) {
		scoped_hid hid_t member = H5Tget_member_type(type, (unsigned)i);
		if (!is_self_contained(member))
			return false;
	}
	return class != H5T_NO_CLASS && class != H5T_VLEN && class != H5T_REFERENCE &&
	       H5Tis_variable_str(type) <= 0;
}

/* h5py spells a boolean and a complex number as two members with fixed names. */
static bool has_members(hid_t type, const char *first, const char *second)
{
	return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, first) == 0 &&
	       H5Tget_member_index(type, second) == 1;
}

bool hdf5_describe_type(hid_t type, struct dtype *dtype)
{
	H5T_class_t class = H5Tget_class(type);
	size_t bytes = H5Tget_size(type);
	bool is_word = bytes <= 8 && powerof2(bytes);
	*dtype = (struct dtype){ class == H5T_STRING ? 'S' : 'V', bytes };
	if (class == H5T_ENUM && bytes == 1 && has_members(type, "FALSE", "TRUE"))
		dtype->kind = 'b';
	else if ((class == H5T_INTEGER || class == H5T_ENUM) && is_word)
		dtype->kind = H5Tget_sign(type) == H5T_SGN_NONE ? 'u' : 'i';
	else if (class == H5T_BITFIELD && is_word)
		dtype->kind = 'u';
	else if (class == H5T_FLOAT && is_word && bytes > 1)
		dtype->kind = 'f';
	else if (class == H5T_COMPOUND && (bytes == 8 || bytes == 16) &&
		 has_members(type, "r", "i") && H5Tget_member_class(type, 0) == H5T_FLOAT &&
		 H5Tget_member_offset(type, 1) == bytes / 2)
		dtype->kind = 'c';
	dtype->big_endian =
		bytes > 1 && strchr("iufc", dtype->kind) && H5Tget_order(type) == H5T_ORDER_BE;
	return is_self_contained(type);
}

struct shape hdf5_describe_space(hid_t space)
{
	struct extent extent = { 0 };
	if (H5Sget_simple_extent_type(space) == H5S_NULL)
		return (struct shape){ 1 };
	return shape_of_extent(&extent, H5Sget_simple_extent_dims(space, extent.size, NULL));
}

static int describe_array(struct hdf5_dataset *dataset, hid_t creation, struct error *err)
{
	struct array *array = &dataset->source.array;
	scoped_hid hid_t space = H5Dget_space(dataset->id);
	struct extent chunks = { 0 };
	if (!hdf5_describe_type(dataset->type, &array->dtype))
		return error_input(err, "its items are strings, lists or references; "
					"only types of a fixed size are read");
	array->shape = hdf5_describe_space(space);
	dataset->is_chunked = H5Pget_layout(creation) == H5D_CHUNKED;
	array->chunks =
		dataset->is_chunked
			? shape_of_extent(&chunks, H5Pget_chunk(creation, MAX_RANK, chunks.size))
			: shape_of_run(&array->shape, MAX(array->dtype.bytes, 1), RUN_BYTES);
	if (array_check(array, err) < 0)
		return -1;
	array->fill = dataset->fill = xcalloc(1, array->dtype.bytes);
	if (H5Pget_fill_value(creation, dataset->type, dataset->fill) >= 0 &&
	    array->dtype.big_endian)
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

static int describe_storage(struct hdf5_dataset *dataset, hid_t creation, struct error *err)
{
	int is_ours = describe_filters(dataset, creation, err);
	bool is_outside = H5Pget_external_count(creation) > 0;
	unsigned options = 0;
	if (is_ours < 0)
		return -1;
	if (is_outside && driver_saw_foreign())
		return error_input(err,
				   "a file from a server may not keep its data in local files");
	if (dataset->is_chunked && is_ours) {
		H5Pget_chunk_opts(creation, &options);
		dataset->has_plain_edges = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
		dataset->source.locate = hdf5_locate_chunk;
	} else if (H5Pget_layout(creation) == H5D_CONTIGUOUS && !is_outside) {
		size_t room = (size_t)MAX(H5Fget_name(dataset->id, NULL, 0), 0) + 1;
		H5Fget_name(dataset->id, dataset->holder = xcalloc(room, 1), room);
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
	dataset->type = H5Dget_type(dataset->id);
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
	if (open_and_describe(dataset, file->id, path, err) < 0)
		return error_prefix(err, "cannot read %s", dataset->name);
	if (!dataset->source.locate)
		dataset->settings.method = METHOD_LIBRARY;
	else if (settings.method == METHOD_BEST)
		dataset->settings.method = METHOD_DIRECT;
	return settings.cache_bytes < 0 ? 0 : reopen_with_cache(dataset, file->id, path, err);
}

void hdf5_dataset_close(struct hdf5_dataset *dataset)
{
	hdf5_release(&dataset->type);
	hdf5_release(&dataset->id);
	free(take(dataset->name));
	free(take(dataset->fill));
	free(take(dataset->holder));
}
