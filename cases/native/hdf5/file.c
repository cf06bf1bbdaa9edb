#include "cases/native/hdf5/file.h"

#include <fnmatch.h>

#include "base/text.h"
#include "cases/native/hdf5/contents.h"

int hdf5_file_open(struct hdf5_file *file, const char *location, struct store *store,
		   struct driver_settings settings, struct error *err)
{
	*file = (struct hdf5_file){ driver_open(location, store, settings), location };
	if (file->id >= 0)
		return 0;
	hdf5_explain(err);
	const char *stored = strstr(err->message, "stored_eof = ");
	if (strstr(err->message, "signature not found"))
		return error_input(err, "%s is not an HDF5 file; check the name, or --format",
				   location);
	if (stored)
		return error_input(err, "%s is truncated: it should have %s bytes; copy it again",
				   location, stored + strlen("stored_eof = "));
	return err->status == EXIT_CANNOT || text_starts_with(err->message, "cannot read ")
		       ? -1
		       : error_prefix(err, "%s is damaged", location);
}

void hdf5_file_close(struct hdf5_file *file)
{
	array_each(member, &file->members) {
		free(member->path);
		free(member->target);
	}
	array_free(&file->members);
	map_free(&file->paths);
	strlist_free(&file->left_out);
	hdf5_release(&file->id);
}

struct listing {
	struct hdf5_file *file;
	struct error *err;
	bool failed;
};

static herr_t fail_at(struct listing *listing, const char *path)
{
	listing->failed = true;
	return hdf5_error(listing->err, "cannot open '%s' in %s", path, listing->file->location);
}

static herr_t list_soft_link(struct listing *listing, hid_t root, const char *path, size_t bytes)
{
	scoped_free char *target = xcalloc(bytes + 1, 1);
	if (H5Lget_val(root, path, target, bytes, H5P_DEFAULT) < 0)
		return fail_at(listing, path);
	/* LINDI would follow a relative target from the root. */
	scoped_free char *followed = contents_follow(path, target);
	*array_push(&listing->file->members) =
		(struct hdf5_member){ xstrdup(path), MEMBER_LINK, xasprintf("/%s", followed) };
	return 0;
}

static herr_t list_link(hid_t root, const char *path, const H5L_info_t *link, void *user)
{
	struct listing *listing = user;
	struct hdf5_file *file = listing->file;
	if (link->type == H5L_TYPE_SOFT)
		return list_soft_link(listing, root, path, link->u.val_size);
	bool is_hard = link->type == H5L_TYPE_HARD;
	scoped_hid hid_t object = H5Oopen(root, path, H5P_DEFAULT);
	if (object < 0 && is_hard)
		return fail_at(listing, path);
	if (hdf5_check_ignored(listing->err) < 0) {
		listing->failed = true;
		return error_prefix(listing->err, "cannot open '%s' in %s", path, file->location);
	}
	H5I_type_t type = object < 0 ? H5I_BADID : H5Iget_type(object);
	if (type == H5I_DATATYPE)
		return 0;
	if (type != H5I_DATASET && !is_hard) {
		strlist_add(&file->left_out, path);
		return 0;
	}
	struct hdf5_member *member = array_push(&file->members);
	*member = (struct hdf5_member){ xstrdup(path),
					type == H5I_GROUP ? MEMBER_GROUP : MEMBER_DATASET };
	if (!is_hard)
		return 0;
	/* In every version the union starts with the address, which is what a reference holds. */
	struct map_entry *known = map_put(&file->paths, &link->u, sizeof(haddr_t));
	if (!known->value) {
		known->value = member->path;
	} else if (type == H5I_GROUP) { /* H5Lvisit does not enter it again. */
		member->kind = MEMBER_LINK;
		member->target = xasprintf("/%s", (char *)known->value);
	}
	return 0;
}

int hdf5_file_list(struct hdf5_file *file, struct error *err)
{
	struct listing listing = { file, err };
	hobj_ref_t root;
	if (file->members.count)
		return 0;
	array_push(&file->members)->path = xstrdup("");
	if (H5Rcreate(&root, file->id, "/", H5R_OBJECT, H5I_INVALID_HID) >= 0)
		map_put(&file->paths, &root, sizeof root)->value = file->members.items->path;
	if (H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, list_link, &listing) >= 0)
		return 0;
	return listing.failed ? -1 : hdf5_error(err, "cannot list %s", file->location);
}

/* Returns 1 if it is a dataset, 0 if it is something else or nothing, or -1. */
static int is_dataset(const struct hdf5_file *file, const char *path, struct error *err)
{
	scoped_hid hid_t object = H5Oopen(file->id, path, H5P_DEFAULT);
	if (object >= 0)
		return H5Iget_type(object) == H5I_DATASET;
	hdf5_explain(err);
	if (err->status == EXIT_BAD_INPUT && H5Lexists(file->id, path, H5P_DEFAULT) <= 0)
		return 0;
	return error_prefix(err, "cannot open '%s' in %s", path, file->location);
}

/* frame_2 comes before frame_10. */
static int compare_numbered(const void *one, const void *other)
{
	return strverscmp(*(char *const *)one, *(char *const *)other);
}

static int add_matches(const struct hdf5_file *file, const char *pattern, struct strlist *paths,
		       struct strlist *others, struct error *err)
{
	array_each(member, &file->members) {
		bool matches = fnmatch(pattern, member->path, FNM_PATHNAME) == 0;
		if (member->kind == MEMBER_DATASET)
			strlist_add(matches ? paths : others, member->path);
		if (member->kind != MEMBER_LINK || !matches)
			continue;
		scoped_hid hid_t object = H5Oopen(file->id, member->path, H5P_DEFAULT);
		if (hdf5_check_ignored(err) < 0)
			return error_prefix(err, "cannot open '%s' in %s", member->path,
					    file->location);
		if (object >= 0 && H5Iget_type(object) == H5I_DATASET)
			strlist_add(paths, member->path);
	}
	array_each(path, &file->left_out)
		if (fnmatch(pattern, *path, FNM_PATHNAME) == 0)
			warn_user("'%s' in %s is left out: its external link leads to no dataset",
				  *path, file->location);
	return 0;
}

int hdf5_file_find(struct hdf5_file *file, const char *pattern, struct strlist *paths,
		   struct error *err)
{
	scoped_strlist struct strlist others = { 0 };
	size_t count_before = paths->count;
	pattern += strspn(pattern, "/");
	int exact = *pattern ? is_dataset(file, pattern, err) : 0;
	if (exact > 0)
		strlist_add(paths, pattern);
	if (exact)
		return exact < 0 ? -1 : 0;
	if (hdf5_file_list(file, err) < 0 || add_matches(file, pattern, paths, &others, err) < 0)
		return -1;
	if (paths->count == count_before)
		return contents_lack(file->location, pattern, &others, err);
	qsort(paths->items + count_before, paths->count - count_before, sizeof *paths->items,
	      compare_numbered);
	return 0;
}

hid_t hdf5_member_open(const struct hdf5_file *file, const struct hdf5_member *member,
		       struct error *err)
{
	hid_t object = H5Oopen(file->id, *member->path ? member->path : "/", H5P_DEFAULT);
	return object >= 0
		       ? object
		       : hdf5_error(err, "cannot open '%s' in %s", member->path, file->location);
}
