#include "cases/native/zarr/write.h"

#include <string.h>

#include "base/files.h"
#include "cases/native/zarr/metadata.h"

#define DISK_BLOCK_BYTES 4096

struct writer {
	const struct zarr_plan *plan;
	const char *folder;
	struct codec_chain codecs, index_codecs;
};

static const struct shape *file_shape(const struct zarr_plan *plan)
{
	return plan->shards.rank ? &plan->shards : &plan->chunks;
}

static int64_t file_count(const struct zarr_plan *plan)
{
	struct shape grid = shape_grid(&plan->shape, file_shape(plan));
	return shape_bytes(&grid, 1);
}

int zarr_plan_check(const struct zarr_plan *plan, struct error *err)
{
	struct codec_chain codecs = { 0 };
	if (array_check(&(struct array){ plan->dtype, plan->shape, plan->chunks }, err) < 0)
		return -1;
	if (plan->shards.rank &&
	    (array_check(&(struct array){ plan->dtype, plan->shape, plan->shards }, err) < 0 ||
	     shard_check(&(struct shard_layout){ plan->chunks }, &plan->shards, err) < 0))
		return error_prefix(err, "shards");
	return zarr_plan_codecs(plan, &codecs, err);
}

int64_t zarr_plan_disk_bytes(const struct zarr_plan *plan)
{
	int64_t file_bytes = shape_bytes(file_shape(plan), plan->dtype.bytes) + DISK_BLOCK_BYTES,
		all;
	return __builtin_mul_overflow(file_bytes, file_count(plan), &all) ? INT64_MAX : all;
}

int zarr_write_text(const char *folder, const char *name, const char *text, struct error *err)
{
	scoped_free char *path = xasprintf("%s/%s", folder, name);
	if (make_folders(folder, 0777) < 0)
		return error_system(err, "cannot create %s: %m", folder);
	return write_file_at(path, 0, (struct bytes){ (const uint8_t *)text, strlen(text) }, err);
}

/* Appends the chunk at `origin` to the file, and moves `*offset` past it. */
static int append_chunk(const struct writer *writer, struct maker *maker, const int64_t *origin,
			const char *path, int64_t *offset, struct error *err)
{
	const struct zarr_plan *plan = writer->plan;
	size_t plain_bytes = (size_t)shape_bytes(&plan->chunks, plan->dtype.bytes);
	if (pages_reserve(&maker->plain, plain_bytes, 0, err) < 0)
		return -1;
	plan->fill(plan->user, origin, &plan->chunks, maker->plain.data);
	if (plan->dtype.big_endian)
		dtype_swap(plan->dtype, maker->plain.data, plain_bytes);
	struct bytes chunk = { maker->plain.data, plain_bytes };
	if (codec_chain_encode(&writer->codecs, &maker->workspace, &chunk, err) < 0 ||
	    write_file_at(path, *offset, chunk, err) < 0)
		return -1;
	*offset += (int64_t)chunk.length;
	return 0;
}

static int write_shard(const struct writer *writer, struct maker *maker, const int64_t *corner,
		       const char *path, struct error *err)
{
	const struct zarr_plan *plan = writer->plan;
	struct shape grid = shape_grid(&plan->shards, &plan->chunks);
	int64_t count = shape_bytes(&grid, 1), offset = 0;
	scoped_free int64_t *entries = xcalloc((size_t)count, SHARD_ENTRY_BYTES);
	for (int64_t number = 0; number < count; number++) {
		int64_t origin[MAX_RANK], start = offset;
		bool inside = true;
		shape_unravel(&grid, number, origin);
		for (int axis = 0; axis < grid.rank; axis++) {
			origin[axis] = corner[axis] + origin[axis] * plan->chunks.size[axis];
			inside &= origin[axis] < plan->shape.size[axis];
		}
		if (inside && append_chunk(writer, maker, origin, path, &offset, err) < 0)
			return -1;
		entries[2 * number] = inside ? start : -1;
		entries[2 * number + 1] = inside ? offset - start : -1;
	}
	scoped_codec_workspace struct codec_workspace workspace = { 0 };
	struct bytes index = { (const uint8_t *)entries, (size_t)count * SHARD_ENTRY_BYTES };
	if (codec_chain_encode(&writer->index_codecs, &workspace, &index, err) < 0)
		return -1;
	return write_file_at(path, offset, index, err);
}

static int write_file(void *user, int64_t number, struct maker *maker, struct error *err)
{
	const struct writer *writer = user;
	const struct zarr_plan *plan = writer->plan;
	struct shape grid = shape_grid(&plan->shape, file_shape(plan));
	scoped_buffer struct buffer path = { 0 };
	int64_t origin[MAX_RANK], offset = 0;
	shape_unravel(&grid, number, origin);
	buffer_printf(&path, "%s/", writer->folder);
	zarr_add_chunk_key(&path, (struct zarr_keys){ plan->version == 3, plan->separator },
			   grid.rank, origin);
	scoped_free char *folder =
		xstrndup(path.data, (size_t)(strrchr(path.data, '/') - path.data));
	if (plan->separator == '/' && make_folders(folder, 0777) < 0)
		return error_system(err, "cannot create %s: %m", folder);
	for (int axis = 0; axis < grid.rank; axis++)
		origin[axis] *= file_shape(plan)->size[axis];
	return plan->shards.rank ? write_shard(writer, maker, origin, path.data, err)
				 : append_chunk(writer, maker, origin, path.data, &offset, err);
}

int zarr_plan_write(const struct zarr_plan *plan, const char *folder, const char *label,
		    struct error *err)
{
	struct writer writer = { plan, folder };
	scoped_free char *metadata = zarr_plan_metadata(plan);
	if (zarr_plan_codecs(plan, &writer.codecs, err) < 0 ||
	    !codec_chain_add(&writer.index_codecs, "crc32c", NULL, plan->dtype, err) ||
	    zarr_write_text(folder, plan->version == 2 ? ".zarray" : "zarr.json", metadata, err) <
		    0)
		return -1;
	return make_in_parallel(label, file_count(plan),
				shape_bytes(&plan->shape, plan->dtype.bytes), write_file, &writer,
				err);
}
