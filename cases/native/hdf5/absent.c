/* What is left of HDF5 in a build without libhdf5. */
#include "base/mark.h"
#include "cases/native/generate/generator.h"
#include "cases/native/hdf5/map.h"
#include "cases/native/hdf5/read.h"

#define PACKAGE_TO_INSTALL "libhdf5-dev"

const struct generator generator_hdf5 = { "hdf5", .package = PACKAGE_TO_INSTALL };
const struct generator generator_nwb = { "nwb", .package = PACKAGE_TO_INSTALL };
const struct generator generator_lindi = { "lindi", .package = PACKAGE_TO_INSTALL };
const struct generator generator_nwb_zarr = { "nwb-zarr", .package = PACKAGE_TO_INSTALL };

static int refuse(struct error *err)
{
	return error_system(err, "this build cannot read HDF5; install " PACKAGE_TO_INSTALL
				 " and build again");
}

int hdf5_map(struct mapped_object *object, struct store *store, struct mapped_source *source,
	     struct error *err)
{
	(void)object, (void)store, (void)source;
	return refuse(err);
}

/* A case is skipped rather than failed only if it exits with 0. */
int hdf5_read(struct reading *reading, struct error *err)
{
	(void)reading;
	refuse(err);
	if (!getenv("NETBENCH_MARKS"))
		return -1;
	mark("skip %s", err->message);
	error_print(err);
	return 0;
}

int hdf5_read_linked(struct reading *reading, const char *location, const char *path,
		     struct error *err)
{
	(void)location, (void)path;
	return hdf5_read(reading, err);
}
