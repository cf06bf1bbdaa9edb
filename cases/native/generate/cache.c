#include "cases/native/generate/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/files.h"
#include "base/map.h"
#include "base/strlist.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "cases/native/generate/generator.h"

#define ELSEWHERE "set XDG_CACHE_HOME to another place"

static bool exists(const char *path)
{
	struct stat info;
	return lstat(path, &info) == 0;
}

static int check_space(const char *folder, double needed_bytes, const char *advice,
		       struct error *err)
{
	struct statvfs disk;
	if (statvfs(folder, &disk) < 0)
		return error_input(err, "cannot write in %s: %m", folder);
	double free_bytes = (double)disk.f_bavail * (double)disk.f_frsize;
	if (!disk.f_blocks || needed_bytes <= free_bytes)
		return 0;
	return error_system(err, "the data needs up to %s, but %s has %s free; make room, or %s",
			    format_bytes(needed_bytes).text, folder, format_bytes(free_bytes).text,
			    advice);
}

/* Moves a finished file or folder into place, or removes an unfinished one. */
static int publish(const char *partial, const char *path, int result, struct error *err)
{
	if (result == 0 && rename(partial, path) < 0)
		result = error_system(err, "cannot create %s: %m", path);
	if (result < 0)
		remove_tree(partial);
	return result;
}

int generate_at(const struct data_entry *entry, const char *path, struct error *err)
{
	const struct generator *generator = entry->spec.generator;
	scoped_free char *copy = xstrdup(path);
	scoped_free char *partial = xasprintf("%s.partial-%d", path, (int)getpid());
	if (exists(path))
		return error_input(err, "%s exists already; remove it, or name another", path);
	if (check_space(dirname(copy), (double)generator->disk_bytes(&entry->spec),
			"name another place", err) < 0)
		return -1;
	return publish(partial, path, generator->write(&entry->spec, partial, entry->name, err),
		       err);
}

static char *open_cache(struct error *err)
{
	const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	if (!(base && *base) && !(home && *home)) {
		error_format(err, EXIT_CANNOT, "nowhere to keep data; set XDG_CACHE_HOME or HOME");
		return NULL;
	}
	scoped_free char *path = base && *base ? xasprintf("%s/netbench/data", base)
					       : xasprintf("%s/.cache/netbench/data", home);
	char *absolute = make_folders(path, 0777) == 0 ? realpath(path, NULL) : NULL;
	if (!absolute)
		error_format(err, EXIT_CANNOT, "cannot create %s: %m; " ELSEWHERE, path);
	return absolute;
}

static char *cached_path(const char *cache, const char *kind, const char *identity)
{
	return xasprintf("%s/%s-%016" PRIx64, cache, kind,
			 hash_bytes(identity, strlen(identity), 0));
}

static int link_tree(const char *from, const char *to)
{
	DIR *folder = opendir(from);
	if (!folder)
		return errno == ENOTDIR ? link(from, to) : -1;
	int result = mkdir(to, 0777);
	for (struct dirent *entry; result == 0 && (entry = readdir(folder));) {
		if (text_equal(entry->d_name, ".") || text_equal(entry->d_name, ".."))
			continue;
		scoped_free char *inner_from = xasprintf("%s/%s", from, entry->d_name);
		scoped_free char *inner_to = xasprintf("%s/%s", to, entry->d_name);
		result = link_tree(inner_from, inner_to);
	}
	closedir(folder);
	return result;
}

struct set {
	const char *cache, *partial;
	const struct data_entry *entries;
	struct strlist paths; /* Of each entry in the cache. */
};

static int check_set_space(const struct set *set, struct error *err)
{
	scoped_strlist struct strlist counted = { 0 };
	double needed_bytes = 0;
	for (size_t i = 0; i < set->paths.count; i++) {
		const struct spec *spec = &set->entries[i].spec;
		if (!exists(set->paths.items[i]) && !strlist_has(&counted, set->paths.items[i]))
			needed_bytes += (double)spec->generator->disk_bytes(spec);
		strlist_add(&counted, set->paths.items[i]);
	}
	return check_space(set->cache, needed_bytes, ELSEWHERE, err);
}

static int fill_set(const struct set *set, struct error *err)
{
	scoped_free char *unfinished = xasprintf("%s/partial-entry", set->cache);
	remove_tree(unfinished); /* What a killed run left. */
	remove_tree(set->partial);
	if (check_set_space(set, err) < 0)
		return -1;
	if (mkdir(set->partial, 0777) < 0)
		return error_system(err, "cannot create %s: %m", set->partial);
	for (size_t i = 0; i < set->paths.count; i++) {
		const struct data_entry *entry = &set->entries[i];
		const char *path = set->paths.items[i];
		scoped_free char *label = xasprintf("generating %s", entry->name);
		scoped_free char *name = xasprintf("%s/%s", set->partial, entry->name);
		if (!exists(path) &&
		    publish(unfinished, path,
			    entry->spec.generator->write(&entry->spec, unfinished, label, err),
			    err) < 0)
			return error_prefix(err, "data '%s'", entry->name);
		if (link_tree(path, name) < 0)
			return error_system(err, "cannot link %s: %m; " ELSEWHERE, name);
	}
	return 0;
}

/* One run writes at a time: each uses every core, and each must see the other's use of the disk. */
static int make_set(const struct set *set, const char *path, struct error *err)
{
	scoped_free char *lock_path = xasprintf("%s/lock", set->cache);
	scoped_fd int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	if (lock < 0)
		return error_system(err, "cannot write in %s: %m; " ELSEWHERE, set->cache);
	if (flock(lock, LOCK_EX | LOCK_NB) < 0) {
		progress_line("waiting for another netbench to finish generating data");
		int locked = flock(lock, LOCK_EX);
		progress_clear();
		if (locked < 0)
			return error_system(err, "cannot lock %s: %m; " ELSEWHERE, lock_path);
	}
	return exists(path) ? 0 : publish(set->partial, path, fill_set(set, err), err);
}

char *cache_provide(const struct data_entry *entries, size_t count, struct error *err)
{
	scoped_free char *cache = open_cache(err);
	if (!cache)
		return NULL;
	scoped_free char *partial = xasprintf("%s/partial-set", cache);
	scoped_buffer struct buffer identity = { 0 };
	struct set set = { cache, partial, entries };
	for (size_t i = 0; i < count; i++) {
		scoped_free char *spec = spec_identity(&entries[i].spec);
		strlist_adopt(&set.paths,
			      cached_path(cache, entries[i].spec.generator->name, spec));
		buffer_printf(&identity, "%s/%s\n", entries[i].name, spec);
	}
	scoped_free char *path = cached_path(cache, "set", buffer_text(&identity));
	int result = exists(path) ? 0 : make_set(&set, path, err);
	strlist_free(&set.paths);
	return result < 0 ? NULL : take(path);
}
