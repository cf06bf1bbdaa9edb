/* An open HDF5 file, and what is in it. */
#pragma once

#include "base/map.h"
#include "base/strlist.h"
#include "cases/native/hdf5/driver.h"

struct hdf5_member {
	char *path; /* With no leading slash; "" is the root. */
	enum { MEMBER_GROUP, MEMBER_DATASET, MEMBER_LINK } kind;
	char *target; /* Of a soft link, or of a second hard link to a group; from the root. */
};

struct hdf5_file { /* All zeros is closed. */
	hid_t id;
	const char *location; /* The caller's. */
	/* After hdf5_file_list. */
	ARRAY(struct hdf5_member) members; /* Parents come first, and siblings by name. */
	struct map paths;		   /* From an object's address. */
	struct strlist left_out; /* External links to groups, or to what cannot be opened. */
};

int hdf5_file_open(struct hdf5_file *file, const char *location, struct store *store,
		   struct driver_settings settings, struct error *err);
void hdf5_file_close(struct hdf5_file *file);
#define scoped_hdf5_file __attribute__((cleanup(hdf5_file_close)))

/* Visits every link, unless that was done already. */
int hdf5_file_list(struct hdf5_file *file, struct error *err);

/* Adds the paths of the datasets that a name or a glob stands for; an error lists those near. */
int hdf5_file_find(struct hdf5_file *file, const char *pattern, struct strlist *paths,
		   struct error *err);

/* Returns the member's id to release, or H5I_INVALID_HID with err set. */
hid_t hdf5_member_open(const struct hdf5_file *file, const struct hdf5_member *member,
		       struct error *err);
