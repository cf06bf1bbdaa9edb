#include "mirror/mirror.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define FORMAT_FILE "format"
#define FORMAT_NAME "netbench mirror "
#define FORMAT_TEXT FORMAT_NAME "1\n"
#define LONG_ENTRY_EXTENTS 4
#define MOST_LONG_ENTRIES 65536
#define MOST_REDIRECTS 10
#define OPEN_FLAGS (O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC)

/* Another run may be making its format file just now. */
static bool has_other_files(const char *path)
{
	DIR *folder = opendir(path);
	bool found = !folder;
	for (struct dirent *each; !found && (each = readdir(folder));)
		found = *each->d_name != '.' && !text_equal(each->d_name, FORMAT_FILE);
	if (folder)
		closedir(folder);
	return found;
}

/* A copy, or a CI cache, may have come with a wider mode. */
static int claim_folder(struct mirror *mirror, struct error *err)
{
	struct stat status;
	if (fstat(mirror->format_fd, &status) < 0 ||
	    (!status.st_size &&
	     pwrite(mirror->format_fd, FORMAT_TEXT, strlen(FORMAT_TEXT), 0) < 0) ||
	    fstat(mirror->folder_fd, &status) < 0 ||
	    (status.st_mode & 077 && fchmod(mirror->folder_fd, 0700) < 0))
		return error_input(err, "cannot make %s your own mirror: %m; name another folder",
				   mirror->path);
	return 0;
}

static int check_format(struct mirror *mirror, struct error *err)
{
	char text[64] = "";
	if (pread(mirror->format_fd, text, sizeof text - 1, 0) >= 0 &&
	    (!*text || text_equal(text, FORMAT_TEXT)))
		return 0;
	if (text_starts_with(text, FORMAT_NAME))
		return error_input(err,
				   "%s is a mirror in another format than 1; use the netbench "
				   "that made it, or name a new folder",
				   mirror->path);
	return error_input(err, "%s is not a mirror; name a new or empty folder", mirror->path);
}

int mirror_open(struct mirror *mirror, const char *path, bool to_write, struct error *err)
{
	*mirror = MIRROR_CLOSED;
	mirror->path = xstrdup(path);
	if (to_write && make_folders(path, 0700) < 0)
		return error_input(err, "cannot make the mirror %s: %m; name another folder", path);
	mirror->folder_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (mirror->folder_fd >= 0) {
		int flags = !to_write		    ? O_RDONLY
			    : has_other_files(path) ? O_RDWR
						    : O_RDWR | O_CREAT;
		mirror->format_fd =
			openat(mirror->folder_fd, FORMAT_FILE, flags | OPEN_FLAGS, 0600);
	}
	if (mirror->format_fd < 0 && errno != ENOENT)
		return error_input(err, "cannot %s the mirror %s: %m", to_write ? "write" : "read",
				   path);
	if (mirror->format_fd < 0)
		return error_input(
			err,
			to_write ? "%s holds files and is not a mirror; name a new or empty folder"
				 : "there is no mirror in %s; record one first, without --offline",
			path);
	if (check_format(mirror, err) < 0)
		return -1;
	return to_write ? claim_folder(mirror, err) : 0;
}

static void forget_long_entries(struct mirror *mirror)
{
	for (struct map_entry *each = NULL; (each = map_next(&mirror->long_entries, each));) {
		entry_free(each->value);
		free(each->value);
	}
	map_free(&mirror->long_entries);
}

void mirror_close(struct mirror *mirror)
{
	forget_long_entries(mirror);
	entry_free(&mirror->latest);
	close_descriptor(&mirror->format_fd);
	close_descriptor(&mirror->folder_fd);
	free(take(mirror->path));
}

struct entry *mirror_find(struct mirror *mirror, const struct mirror_key *key, int access_mode,
			  int *fd)
{
	size_t key_bytes = strlen(key->text);
	if ((*fd = openat(mirror->folder_fd, key->text, access_mode | OPEN_FLAGS)) < 0)
		return NULL;
	entry_free(&mirror->latest);
	struct entry *entry =
		map_get(&mirror->long_entries, key->text, key_bytes) ?: &mirror->latest;
	if (!entry_load(entry, *fd)) {
		close_descriptor(fd);
		return NULL;
	}
	if (entry != &mirror->latest || entry->extents.count < LONG_ENTRY_EXTENTS)
		return entry;
	if (mirror->long_entries.count >= MOST_LONG_ENTRIES)
		forget_long_entries(mirror);
	entry = map_put(&mirror->long_entries, key->text, key_bytes)->value =
		xmalloc(sizeof *entry);
	*entry = mirror->latest;
	mirror->latest = (struct entry){ 0 };
	return entry;
}

/* The object, or else the last answer on the way to it, or NULL. */
static const struct entry *follow(struct mirror *mirror, const char *url, int *fd)
{
	struct mirror_key key = key_of_url(url);
	for (int i = 0; i < MOST_REDIRECTS; i++) {
		struct mirror_key get = key_of_reply(&key, "GET"),
				  head = key_of_reply(&key, "HEAD");
		const struct entry *entry = mirror_find(mirror, &key, O_RDONLY, fd)
			?: mirror_find(mirror, &get, O_RDONLY, fd)
			?: mirror_find(mirror, &head, O_RDONLY, fd);
		const char *location = entry ? header_find(&entry->head.headers, "Location") : NULL;
		if (!location || entry->head.status / 100 != 3)
			return entry;
		key = key_of_url(location);
		close_descriptor(fd);
	}
	return NULL;
}

int64_t mirror_size(struct mirror *mirror, const char *url)
{
	scoped_fd int fd = -1;
	const struct entry *entry = follow(mirror, url, &fd);
	if (entry && entry->head.status == 200 && entry->head.size_bytes >= 0)
		return entry->head.size_bytes;
	return entry && entry->head.status == 404 ? MIRROR_ABSENT : MIRROR_LACKS;
}

bool mirror_read(struct mirror *mirror, const char *url, int64_t offset, int64_t length, void *out)
{
	scoped_fd int fd = -1;
	const struct entry *entry = follow(mirror, url, &fd);
	if (!entry || entry->head.status != 200 || offset < 0 || length < 0 ||
	    length > entry->head.size_bytes - offset)
		return false;
	for (int64_t done = 0, got; done < length; done += got) {
		struct extent part = entry_locate(entry, offset + done, offset + length);
		if (part.file_offset < 0 ||
		    (got = pread(fd, (char *)out + done, (size_t)part.length, part.file_offset)) <=
			    0)
			return false;
	}
	return true;
}
