#include "process/user_code.h"

#include <unistd.h>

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
	char *shown;	  /* NULL unless it can be the user's. */
	const char *path; /* NULL unless it is a file of the user's. */
};

static const char *const threading_files[] = { "threading.py", "queue.py",	   "subprocess.py",
					       "concurrent/",  "multiprocessing/", NULL };
static const char *const task_runners[] = { "dask/", "distributed/", "joblib/", "tqdm/", NULL };
static const char *const arithmetic[] = { "numpy/", "scipy/", "skimage/", "sklearn/",
					  "numba/", "torch/", "jax/",	  NULL };

static enum owner owner_of(const char *path)
{
	const char *installed = python_file_in_packages(path);
	if (installed)
		return text_starts_with_any(installed, task_runners) ? OWNER_TASK_RUNNER
		       : text_starts_with_any(installed, arithmetic) ? OWNER_HELPER
								     : OWNER_PACKAGE;
	if (text_starts_with_any(python_file_in_standard_library(path), threading_files))
		return OWNER_THREADING;
	if (text_equal(path, "<string>") || text_equal(path, "<stdin>"))
		return OWNER_COMMAND;
	return python_file_is_users(path) ? OWNER_USER : OWNER_HELPER;
}

/* Relative to our own folder, if it is within that. Python leaves "." and ".." in a path. */
static char *shown_path(const char *path)
{
	scoped_free char *folder = getcwd(NULL, 0);
	scoped_free char *real = *path == '/' ? realpath(path, NULL) : NULL;
	const char *spellings[] = { real, path };
	size_t length = folder ? strlen(folder) : 0;
	for (size_t i = 0; folder && i < ARRAY_LENGTH(spellings); i++)
		if (spellings[i] && text_starts_with(spellings[i], folder) &&
		    spellings[i][length] == '/' && !strstr(spellings[i], "/../"))
			return text_shorten(spellings[i] + length + 1, NAME_MAX_COLUMNS);
	return text_shorten(real ? real : path, NAME_MAX_COLUMNS);
}

static const struct source_file *find_file(struct user_code *code, const char *path)
{
	static const struct source_file generated = { OWNER_HELPER, NULL };
	/* Libraries that generate code give each piece a name of its own, without end. */
	if (*path == '<' && owner_of(path) != OWNER_COMMAND)
		return &generated;
	struct map_entry *entry = map_put(&code->files, path, strlen(path));
	if (!entry->value) {
		struct source_file *file = entry->value = xcalloc(1, sizeof *file);
		file->owner = owner_of(path);
		if (file->owner == OWNER_USER || file->owner == OWNER_COMMAND)
			file->shown = shown_path(path);
		if (file->owner == OWNER_USER)
			file->path = entry->key;
	}
	return entry->value;
}

static struct user_line line_of(const struct source_file *file, const struct python *python,
				const struct python_frame *frame, enum callee callee)
{
	bool at_top = text_equal(frame->function, "<module>");
	int number = python_line(python, frame);
	if (number <= 0) /* An instruction that the compiler added. */
		return (struct user_line){ 0 };
	return (struct user_line){ xasprintf("%s:%d%s%.*s", file->shown, number, at_top ? "" : " ",
					     NAME_MAX_COLUMNS, at_top ? "" : frame->function),
				   file->path, number, callee };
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

struct user_line user_code_find(struct user_code *code, struct python *python, uint64_t address,
				bool owns_command)
{
	/* Generated code is "<string>" too. The command is the one at the bottom of the stack. */
	struct user_line in_command = { 0 };
	uint64_t command_object = 0;
	enum callee callee = CALLS_NO_PYTHON;
	bool decided = false, ends_in_command = false;
	struct python_frame frame;
	for (int depth = 0; python_next_frame(python, &address, &frame); depth++) {
		ends_in_command = false;
		if (!frame.path || depth == MAX_FRAMES || begins_worker(&frame))
			break;
		const struct source_file *file = find_file(code, frame.path);
		if (file->owner == OWNER_USER) {
			free(in_command.site);
			return line_of(file, python, &frame, callee);
		}
		ends_in_command = owns_command && file->owner == OWNER_COMMAND;
		if (ends_in_command && frame.file_object != command_object) {
			free(in_command.site);
			in_command = line_of(file, python, &frame, callee);
			command_object = frame.file_object;
		}
		callee = add_callee(callee, file->owner, &decided);
	}
	if (ends_in_command)
		return in_command;
	free(in_command.site);
	return (struct user_line){ 0 };
}

static char *only_waiting_site(struct user_code *code, struct python *python)
{
	struct python_thread_list threads = { 0 };
	scoped_free char *site = NULL;
	int found = 0;
	python_list_threads(python, &threads);
	array_each(thread, &threads) {
		struct user_line line = user_code_find(
			code, python, python_innermost_frame(python, *thread), false);
		found += line.site != NULL;
		if (!site && (line.callee == CALLS_PACKAGE || line.callee == CALLS_WORKERS))
			site = take(line.site);
		free(line.site);
	}
	array_free(&threads);
	return found == 1 ? take(site) : NULL;
}

char *user_code_site_of_stopped(struct python *python, pid_t tid)
{
	if (!python->readable)
		return NULL;
	struct user_code code = { 0 };
	char *site = user_code_find(&code, python, python_stopped_frame(python, tid), false).site;
	if (!site)
		site = only_waiting_site(&code, python);
	user_code_free(&code);
	return site;
}

void user_code_free(struct user_code *code)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&code->files, entry));) {
		struct source_file *file = entry->value;
		free(file->shown);
		free(file);
	}
	map_free(&code->files);
}
