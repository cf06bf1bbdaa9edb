/* The generator of plain HDF5: one dataset, many in one file, or a folder of such files. */
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cases/native/hdf5/write.h"

#define USUAL_CHUNK_BYTES (1 << 20)
#define MOST_DATASETS 1000000 /* In all. */

/* A frame, as detectors write them; an array of fewer axes has none. */
static struct shape usual_chunks(const struct shape *shape)
{
	struct shape frame = *shape;
	frame.size[0] = 1;
	return shape->rank > 2 ? frame : shape_of_run(shape, sizeof(float), USUAL_CHUNK_BYTES);
}

static int64_t at_least_one(int64_t count)
{
	return MAX(count, 1);
}

static int check_hdf5(struct spec *spec, struct error *err)
{
	struct dataset_plan plan;
	if (!spec->shape.rank)
		return error_input(err, "it needs a 'shape', such as [100, 1024, 1024]");
	if (!spec->files || !spec->datasets ||
	    at_least_one(spec->files) > MOST_DATASETS / at_least_one(spec->datasets))
		return error_input(err, "'files' times 'datasets' must be 1 to %d", MOST_DATASETS);
	spec->dataset = spec->dataset ? spec->dataset : "data";
	spec->dtype = spec->dtype ? spec->dtype : "uint16";
	spec->codec = spec->codec ? spec->codec : "none";
	spec->values = spec->values ? spec->values : "waves";
	if (!spec->chunks.rank && !text_equal(spec->codec, "none"))
		spec->chunks = usual_chunks(&spec->shape);
	return dataset_plan_init(&plan, spec, 0, err);
}

static int64_t size_of_hdf5(const struct spec *spec)
{
	return hdf5_disk_bytes(spec, at_least_one(spec->files) * at_least_one(spec->datasets));
}

/* All numbers below `count` get as many digits, so that names sort in their order. */
static char *numbered(const char *stem, int64_t number, int64_t count, const char *suffix)
{
	int digits = snprintf(NULL, 0, "%" PRId64, count - 1);
	return xasprintf("%s%0*" PRId64 "%s", stem, digits, number, suffix);
}

static int write_datasets(hid_t file, const struct spec *spec, int64_t first, const char *label,
			  struct error *err)
{
	scoped_free char *stem = xasprintf("%s-", spec->dataset);
	for (int64_t i = 0; i < at_least_one(spec->datasets); i++) {
		struct dataset_plan plan;
		scoped_free char *name = spec->datasets == SPEC_UNSET
						 ? xstrdup(spec->dataset)
						 : numbered(stem, i, spec->datasets, "");
		if (dataset_plan_init(&plan, spec, first + i, err) < 0)
			return -1;
		scoped_hid hid_t dataset = hdf5_write_dataset(file, name, &plan, label, err);
		if (dataset < 0)
			return -1;
	}
	return 0;
}

static int write_file(const struct spec *spec, int64_t number, const char *path, const char *label,
		      struct error *err)
{
	hid_t file = hdf5_create_file(path, err);
	if (file < 0)
		return -1;
	int64_t first = number * at_least_one(spec->datasets);
	return hdf5_finish_file(file, write_datasets(file, spec, first, label, err), err);
}

static int write_hdf5(const struct spec *spec, const char *path, const char *label,
		      struct error *err)
{
	scoped_free char *stem = xasprintf("%s/", path);
	if (spec->files == SPEC_UNSET)
		return write_file(spec, 0, path, label, err);
	if (mkdir(path, 0777) < 0)
		return error_system(err, "cannot create %s: %m", path);
	for (int64_t i = 0; i < spec->files; i++) {
		scoped_free char *inner = numbered(stem, i, spec->files, ".h5");
		if (write_file(spec, i, inner, label, err) < 0)
			return -1;
	}
	return 0;
}

const struct generator generator_hdf5 = {
	"hdf5", "shape chunks dtype codec level values seed dataset datasets files",
	.check = check_hdf5, .disk_bytes = size_of_hdf5, .write = write_hdf5
};
