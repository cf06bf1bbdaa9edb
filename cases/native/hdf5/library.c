#include "cases/native/hdf5/library.h"

#include <sys/param.h>

#include "base/text.h"

static struct error blamed; /* Its status is EXIT_OK while there is nothing. */

void hdf5_start(void)
{
	static bool started;
	if (started)
		return;
	started = true;
	/* After a failed write, its exit handler tries the file again, and complains or crashes. */
	H5dont_atexit();
	H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
	hdf5_register_filters();
}

char *hdf5_location_of(hid_t object)
{
	ssize_t length = H5Fget_name(object, NULL, 0);
	size_t room = (size_t)MAX(length, 0) + 1;
	char *location = xcalloc(room, 1);
	H5Fget_name(object, location, room);
	return location;
}

void hdf5_release(hid_t *id)
{
	if (*id > 0)
		H5Idec_ref(*id);
	*id = H5I_INVALID_HID;
}

void hdf5_blame(const struct error *cause)
{
	if (blamed.status == EXIT_CANNOT)
		return;
	if (cause)
		blamed = *cause;
	else
		blamed.status = EXIT_OK;
}

static herr_t take_deepest(unsigned depth, const H5E_error2_t *entry, void *user)
{
	/* A failed system call is told with every argument; its message is what matters. */
	static const char lead[] = "error message = '";
	const char *system = entry->desc ? strstr(entry->desc, lead) : NULL;
	if (depth || !entry->desc)
		return 0;
	if (system)
		error_format(user, EXIT_CANNOT, "%.*s", (int)strcspn(system + strlen(lead), "'"),
			     system + strlen(lead));
	else if (text_starts_with(entry->desc, "bad ") && strstr(entry->desc, "version number"))
		error_format(user, EXIT_BAD_INPUT, "%s; it may need a newer libhdf5 than %d.%d",
			     entry->desc, H5_VERS_MAJOR, H5_VERS_MINOR);
	else
		error_format(user, EXIT_BAD_INPUT, "%s", entry->desc);
	return 0;
}

void hdf5_explain(struct error *err)
{
	if (blamed.status != EXIT_OK) {
		*err = blamed;
		blamed.status = EXIT_OK;
		return;
	}
	error_format(err, EXIT_BAD_INPUT, "libhdf5 gives no reason");
	H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_deepest, err);
}

int hdf5_check_ignored(struct error *err)
{
	hdf5_blame(NULL);
	return blamed.status == EXIT_OK ? 0 : hdf5_failure(err);
}

struct extent extent_of(const int64_t *sizes, int rank)
{
	struct extent extent = { 0 };
	for (int axis = 0; axis < rank; axis++)
		extent.size[axis] = (hsize_t)sizes[axis];
	return extent;
}

struct shape shape_of_extent(const struct extent *extent, int rank)
{
	struct shape shape = { MAX(rank, 0) };
	for (int axis = 0; axis < rank; axis++)
		shape.size[axis] = (int64_t)extent->size[axis];
	return shape;
}

struct shape shape_of_run(const struct shape *shape, size_t item_bytes, int64_t most_bytes)
{
	struct shape run = *shape;
	int64_t room = MAX(most_bytes / (int64_t)item_bytes, 1);
	for (int axis = shape->rank - 1; axis >= 0; axis--) {
		run.size[axis] = MAX(MIN(shape->size[axis], room), 1);
		room /= run.size[axis];
	}
	return run;
}
