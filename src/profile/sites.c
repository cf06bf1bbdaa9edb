#include "profile/sites.h"

#include "base/text.h"
#include "process/python_files.h"

#define MAX_FRAMES 1000 /* Searched for one of the user's. */
#define NAME_MAX_COLUMNS 300

enum owner {
	OWNER_USER,
	OWNER_COMMAND, /* "<string>" or "<stdin>": the user's command, or generated code. */
	OWNER_HELPER,
	OWNER_THREADING, /* The parts of the standard library that wait for workers. */
	OWNER_PACKAGE,
	OWNER_TASK_RUNNER,
};

struct source_file {
	enum owner owner;
	char *shown; /* NULL unless it can be the user's. */
};

static const char *const threading_files[] = { "threading.py", "queue.py",	   "subprocess.py",
					       "concurrent/",  "multiprocessing/", NULL };
static const char *const task_runners[] = { "dask/", "distributed/", "joblib/", "tqdm/", NULL };
static const char *const arithmetic[] = { "numpy/", "scipy/", "skimage/", "sklearn/",
					  "numba/", "torch/", "jax/",	  NULL };

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; text && *prefixes; prefixes++)
		if (text_starts_with(text, *prefixes))
			return true;
	return false;
}

static enum owner owner_of(const char *path)
{
	const char *installed = python_file_in_packages(path);
	if (installed)
		return starts_with_any(installed, task_runners) ? OWNER_TASK_RUNNER
		       : starts_with_any(installed, arithmetic) ? OWNER_HELPER
								: OWNER_PACKAGE;
	if (starts_with_any(python_file_in_standard_library(path), threading_files))
		return OWNER_THREADING;
	if (text_equal(path, "<string>") || text_equal(path, "<stdin>"))
		return OWNER_COMMAND;
	return python_file_is_users(path) ? OWNER_USER : OWNER_HELPER;
}

/* Python leaves "." and ".." in a script's path. */
static char *shown_path(const char *path, const char *folder)
{
	scoped_free char *real = *path == '/' ? realpath(path, NULL) : NULL;
	const char *spellings[] = { real, path };
	size_t length = folder ? strlen(folder) : 0;
	for (size_t i = 0; folder && i < ARRAY_LENGTH(spellings); i++)
		if (spellings[i] && text_starts_with(spellings[i], folder) &&
		    spellings[i][length] == '/' && !strstr(spellings[i], "/../"))
			return text_shorten(spellings[i] + length + 1, NAME_MAX_COLUMNS);
	return text_shorten(real ? real : path, NAME_MAX_COLUMNS);
}

static const struct source_file *find_file(struct sites *sites, const char *path)
{
	static const struct source_file generated = { OWNER_HELPER, NULL };
	/* Libraries that generate code give each piece a name of its own, without end. */
	if (*path == '<' && owner_of(path) != OWNER_COMMAND)
		return &generated;
	struct map_entry *entry = map_put(&sites->files, path, strlen(path));
	if (!entry->value) {
		struct source_file *file = entry->value = xcalloc(1, sizeof *file);
		file->owner = owner_of(path);
		if (file->owner == OWNER_USER || file->owner == OWNER_COMMAND)
			file->shown = shown_path(path, sites->folder);
	}
	return entry->value;
}

struct site *sites_named(struct sites *sites, const char *name)
{
	struct site *site = map_get(&sites->by_name, name, strlen(name));
	if (site || sites->by_name.count == SITES_MAX)
		return site;
	struct map_entry *entry = map_put(&sites->by_name, name, strlen(name));
	entry->value = site = xcalloc(1, sizeof *site);
	site->name = entry->key;
	return site;
}

static char *name_frame(const struct source_file *file, const struct python *python,
			const struct python_frame *frame)
{
	bool at_top = text_equal(frame->function, "<module>");
	return xasprintf("%s:%d%s%.*s", file->shown, python_line(python, frame), at_top ? "" : " ",
			 NAME_MAX_COLUMNS, at_top ? "" : frame->function);
}

/* Going outward, the first package decides. Below it, waiting for a thread is only its means. */
static enum callee add_callee(enum callee callee, enum owner owner, bool *decided)
{
	if (*decided)
		return callee;
	*decided = owner == OWNER_PACKAGE || owner == OWNER_TASK_RUNNER;
	if (owner == OWNER_PACKAGE)
		return CALLS_PACKAGE;
	if (owner == OWNER_TASK_RUNNER || owner == OWNER_THREADING)
		return CALLS_WORKERS;
	return callee == CALLS_NO_PYTHON ? CALLS_HELPER : callee;
}

/* A forked worker keeps the frames that its parent had, but it is not at those lines. */
static bool begins_worker(const struct python_frame *frame)
{
	return text_equal(frame->function, "_bootstrap") &&
	       text_ends_with(frame->path, "/multiprocessing/process.py");
}

struct place sites_find_python(struct sites *sites, struct python *python, uint64_t address,
			       bool owns_command)
{
	/* Generated code is "<string>" too. The command is the one at the bottom of the stack. */
	scoped_free char *in_command = NULL;
	uint64_t command_object = 0;
	enum callee callee = CALLS_NO_PYTHON, command_callee = callee;
	bool decided = false, ends_in_command = false;
	struct python_frame frame;
	for (int depth = 0; python_next_frame(python, &address, &frame); depth++) {
		if (!frame.path || depth == MAX_FRAMES)
			return (struct place){ 0 };
		const struct source_file *file = find_file(sites, frame.path);
		if (file->owner == OWNER_USER) {
			scoped_free char *name = name_frame(file, python, &frame);
			return (struct place){ sites_named(sites, name), callee };
		}
		if (begins_worker(&frame))
			return (struct place){ 0 };
		ends_in_command = owns_command && file->owner == OWNER_COMMAND;
		if (ends_in_command && frame.file_object != command_object) {
			free(in_command);
			in_command = name_frame(file, python, &frame);
			command_object = frame.file_object;
			command_callee = callee;
		}
		callee = add_callee(callee, file->owner, &decided);
	}
	return ends_in_command && in_command
		       ? (struct place){ sites_named(sites, in_command), command_callee }
		       : (struct place){ 0 };
}

void sites_free(struct sites *sites)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&sites->by_name, entry));) {
		struct site *site = entry->value;
		tally_free(&site->wall_s);
		free(site);
	}
	for (struct map_entry *entry = NULL; (entry = map_next(&sites->files, entry));) {
		struct source_file *file = entry->value;
		free(file->shown);
		free(file);
	}
	map_free(&sites->by_name);
	map_free(&sites->files);
	free(sites->folder);
}
