#include "profile/versions.h"

#include <dirent.h>
#include <strings.h>

#include "base/text.h"
#include "process/python_files.h"

#define MODULES_MAX 500
#define TEXT_MAX_BYTES 128

struct module {
	char *version; /* NULL if it has no __version__. */
	char *folder;  /* Its site-packages; NULL if it is not installed in one. */
};

/* Where processes differ, the first to tell a version is believed. */
static void note_module(void *user, const char *name, const char *version, const char *file)
{
	struct map *modules = user;
	struct module *module = map_get(modules, name, strlen(name));
	if (!module && (modules->count == MODULES_MAX || strlen(name) > TEXT_MAX_BYTES))
		return;
	if (!module)
		module = map_put(modules, name, strlen(name))->value = xcalloc(1, sizeof *module);
	const char *installed = file ? python_file_in_packages(file) : NULL;
	if (version && !module->version)
		module->version = xstrndup(version, TEXT_MAX_BYTES);
	if (installed && !module->folder)
		module->folder = xstrndup(file, (size_t)(installed - file));
}

void versions_scan(struct versions *versions, struct observed_process *process)
{
	python_modules_scan(&process->modules, &process->python, note_module, &versions->modules);
}

/* From the name of its metadata's folder, NAME-VERSION.dist-info. The caller frees it. */
static char *installed_version(const char *folder, const char *name)
{
	DIR *listing = folder ? opendir(folder) : NULL;
	size_t length = strlen(name);
	char *version = NULL;
	for (struct dirent *entry; listing && !version && (entry = readdir(listing));) {
		const char *text = entry->d_name;
		if (strncasecmp(text, name, length) != 0 || text[length] != '-' ||
		    !(text_ends_with(text, ".dist-info") || text_ends_with(text, ".egg-info")))
			continue;
		text += length + 1;
		version = xstrndup(text, (size_t)(strrchr(text, '.') - text));
		version[strcspn(version, "-")] = '\0'; /* An egg's goes on with "-py3.9". */
	}
	if (listing)
		closedir(listing);
	return version;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct info *)a)->name, ((const struct info *)b)->name);
}

void versions_report(const struct versions *versions, struct profile_report *report)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&versions->modules, entry));) {
		const struct module *module = entry->value;
		scoped_free char *version = module->version
						    ? xstrdup(module->version)
						    : installed_version(module->folder, entry->key);
		if (version)
			*array_push(&report->versions) =
				(struct info){ map_intern(&report->strings, entry->key),
					       map_intern(&report->strings, version) };
	}
	array_sort(&report->versions, by_name);
}

void versions_free(struct versions *versions)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&versions->modules, entry));) {
		struct module *module = entry->value;
		free(module->version);
		free(module->folder);
		free(module);
	}
	map_free(&versions->modules);
}
