/* netbench-generate: seeded test data, for a suite or for one path. */
#include <limits.h>
#include <stdio.h>

#include "base/options.h"
#include "base/text.h"
#include "cases/native/generate/cache.h"

#define MOST_KEYS 64

struct generate_options {
	const char *format, *data;
	bool check;
	const char *keys[MOST_KEYS]; /* Beside spec_keys. */
};

#define AT(field) offsetof(struct generate_options, field)

static const struct option_spec options[] = {
	{ "data", "JSON", OPTION_TEXT, AT(data),
	  "generate a suite's 'data' in the cache, and print its folder" },
	{ "check", NULL, OPTION_FLAG, AT(check), "check the options, and generate nothing" },
	{ "format", "NAME", OPTION_TEXT, AT(format),
	  "bytes, zarr2, zarr3, mdio, hdf5, nwb, nwb-zarr or lindi" },
	{ 0 },
};

/* Every key of a spec is an option too. */
static int parse_command_line(char **argv, struct generate_options *settings,
			      struct arguments *arguments, struct error *err)
{
	scoped_strlist struct strlist names = { 0 };
	struct option_spec key_options[MOST_KEYS + 1] = { 0 };
	for (size_t i = 0; spec_keys[i].name && i < MOST_KEYS; i++) {
		strlist_add(&names, spec_keys[i].name);
		for (char *at = names.items[i]; (at = strchr(at, '_'));)
			*at = '-';
		key_options[i] =
			(struct option_spec){ names.items[i], spec_keys[i].value, OPTION_TEXT,
					      AT(keys) + i * sizeof(char *), spec_keys[i].help };
	}
	const struct usage usage = {
		.command = "generate",
		.synopsis = "[PATH] --format NAME [OPTION]...\n--data JSON [--check]",
		.summary =
			"Generate reproducible test data at PATH or in the cache, and print where it is",
		.options = options,
		.more_options = key_options,
		.example =
			"netbench generate blob --format bytes --size 16MiB\n"
			"netbench generate cube.zarr --format zarr3 --shape 512,512,512 --codec zstd",
		.most_words = 1,
	};
	return options_parse(&usage, argv, settings, arguments, err);
}

static cJSON *entry_from_options(const struct generate_options *settings)
{
	cJSON *entry = cJSON_CreateObject();
	if (settings->format)
		cJSON_AddStringToObject(entry, "format", settings->format);
	for (size_t i = 0; i < MOST_KEYS; i++)
		if (settings->keys[i])
			cJSON_AddStringToObject(entry, spec_keys[i].name, settings->keys[i]);
	return entry;
}

static int parse_entry(struct data_entry *entry, const cJSON *json, struct error *err)
{
	const char *name = entry->name = json->string;
	if (!*name || strchr(name, '/') || !strcmp(name, ".") || !strcmp(name, "..") ||
	    strlen(name) > NAME_MAX)
		return error_input(err, "its name must be a file's name, with no slash");
	if (json->next && strcmp(json->next->string, name) == 0)
		return error_input(err, "it is given twice");
	return spec_parse(&entry->spec, json, err);
}

static int generate_data(const struct generate_options *settings, struct error *err)
{
	scoped_json_file struct json_file file = { 0 };
	if (json_file_parse(&file, "--data", settings->data, strlen(settings->data), err) < 0)
		return -1;
	if (!cJSON_IsObject(file.root))
		return error_input(
			err,
			"data must be an object that maps each name to a description of its file");
	json_sort_keys(file.root);
	size_t count = 0;
	scoped_free struct data_entry *entries =
		xcalloc((size_t)cJSON_GetArraySize(file.root), sizeof *entries);
	const cJSON *json;
	cJSON_ArrayForEach(json, file.root)
		if (parse_entry(&entries[count++], json, err) < 0)
			return error_prefix(err, "data '%s'", json->string);
	if (settings->check)
		return 0;
	scoped_free char *folder = cache_provide(entries, count, err);
	if (!folder)
		return -1;
	puts(folder);
	return 0;
}

static int generate_one(const struct generate_options *settings, const cJSON *json, char *path,
			struct error *err)
{
	struct data_entry entry = { path ? path : "data" };
	if (spec_parse(&entry.spec, json, err) < 0)
		return -1;
	if (settings->check)
		return 0;
	while (path && text_ends_with(path, "/") && path[1])
		path[strlen(path) - 1] = '\0';
	scoped_free char *folder = path ? NULL : cache_provide(&entry, 1, err);
	if (path ? generate_at(&entry, path, err) < 0 : !folder)
		return -1;
	printf("%s%s%s\n", text_or_empty(folder), folder ? "/" : "", entry.name);
	return 0;
}

static int run(char **argv, struct error *err)
{
	struct generate_options settings = { 0 };
	scoped_arguments struct arguments arguments = { 0 };
	if (parse_command_line(argv, &settings, &arguments, err) < 0)
		return -1;
	scoped_json cJSON *entry = entry_from_options(&settings);
	char *path = arguments.words.count ? arguments.words.items[0] : NULL;
	if (settings.data && (path || entry->child))
		return error_input(
			err,
			"--data describes all of the data; leave out the path and the other options");
	if (!settings.data && !settings.format)
		return error_input(err, "generate needs --format; see 'netbench generate --help'");
	if ((settings.data ? generate_data(&settings, err)
			   : generate_one(&settings, entry, path, err)) < 0)
		return -1;
	return fflush(stdout) == 0 ? 0 : error_system(err, "cannot print the path: %m");
}

int main(int argc, char **argv)
{
	struct error err;
	(void)argc;
	return run(argv, &err) < 0 ? error_print(&err) : EXIT_OK;
}
