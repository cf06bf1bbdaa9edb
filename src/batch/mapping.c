#include "batch/mapping.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/install.h"
#include "base/text.h"
#include "base/units.h"
#include "base/url_identity.h"

#define MOST_MAP_BYTES ((size_t)1 << 30)
#define CLOCK_SLACK_S 2 /* Between a file system's dates and the run's. */

struct object {
	char *name;	   /* A path, or the identity of a URL. */
	const char *asked; /* The path, or the URL that the program asked for. */
	bool is_file, is_absent;
	int64_t bytes;
	struct buffer reads; /* OFFSET,BYTES, and so on. */
};

struct objects {
	struct map by_name;
	ARRAY(struct object *) all;
};

static struct object *object_named(struct objects *objects, const char *name, const char *asked)
{
	struct map_entry *entry = map_put(&objects->by_name, name, strlen(name));
	if (!entry->value) {
		struct object *object = entry->value = xmalloc(sizeof *object);
		*object = (struct object){ entry->key, asked, .bytes = UNKNOWN };
		*array_push(&objects->all) = object;
	}
	return entry->value;
}

static void gather(struct objects *objects, const struct revisit *revisit)
{
	struct access_cursor cursor = { revisit->original, SOURCE_ANY };
	for (struct access access; access_next(&cursor, &access);) {
		bool brought_data = access.offset != UNKNOWN && access.bytes;
		if (access.kind != ACCESS_READ || !access.name ||
		    (!brought_data && access.outcome != OUTCOME_MISSING))
			continue;
		const char *asked =
			access.request ? revisit_first_url(revisit, access.name) : access.name;
		scoped_free char *identity = access.request ? url_identity(asked) : NULL;
		struct object *object = object_named(objects, identity ? identity : asked, asked);
		object->is_file = !access.request;
		object->is_absent |= !brought_data;
		object->bytes = MAX(object->bytes, access_object_bytes(&access));
		if (brought_data)
			buffer_printf(&object->reads, "%s%" PRId64 ",%" PRId64,
				      object->reads.length ? "," : "", access.offset, access.bytes);
	}
}

static void objects_free(struct objects *objects)
{
	array_each(object, &objects->all) {
		buffer_free(&(*object)->reads);
		free(*object);
	}
	array_free(&objects->all);
	map_free(&objects->by_name);
}

/* The layout of a file that was written again would give the old offsets a false meaning. */
static int add_path(struct buffer *out, const char *path, const struct result *run,
		    struct error *err)
{
	struct stat info;
	if (stat(path, &info) < 0)
		return error_input(err, "it cannot be read now (%m)");
	double lasted_s = isfinite(run->total_s) ? run->total_s : 0;
	int64_t began_ns = (info.st_mtime - CLOCK_SLACK_S) * NS_PER_S - ns_from_seconds(lasted_s);
	if (run->started_at && strcmp(clock_format_date(began_ns).text, run->started_at) > 0)
		return error_input(err, "it has been changed since the run");
	buffer_add_text(out, path);
	return 0;
}

static int add_location(struct buffer *out, const struct object *object,
			const struct revisit *revisit, const char *mirror, struct error *err)
{
	if (object->is_file)
		return add_path(out, object->asked, revisit->original, err);
	if (!mirror)
		return revisit_add_url(revisit, out, object->asked, err);
	buffer_add_text(out, object->asked); /* A mirror needs no secrets. */
	return 0;
}

static void add_object(struct buffer *out, const struct object *object,
		       const struct revisit *revisit, const char *mirror)
{
	scoped_buffer struct buffer location = { 0 };
	struct error obstacle;
	bool is_in_reach = add_location(&location, object, revisit, mirror, &obstacle) == 0;
	buffer_add_text(out, "{\"name\":");
	json_add_string(out, object->name);
	buffer_printf(out, ",\"%s\":", is_in_reach ? "location" : "obstacle");
	json_add_string(out, is_in_reach ? location.data : obstacle.message);
	buffer_printf(out, ",\"bytes\":%" PRId64 ",\"absent\":%s,\"reads\":[%s]}", object->bytes,
		      object->is_absent ? "true" : "false", buffer_text(&object->reads));
}

static int write_reads(const char *path, const struct revisit *revisit, const char *mirror,
		       struct error *err)
{
	const struct result *run = revisit->original;
	__attribute__((cleanup(objects_free))) struct objects objects = { 0 };
	scoped_buffer struct buffer out = { 0 };
	gather(&objects, revisit);
	array_each(file, &run->ledger.files)
		if (!objects.all.count && file->mapped && !file->is_code)
			return error_input(
				err,
				"run %" PRId64
				" mapped %s into memory, and netbench cannot see which parts of such a file are read",
				run->run_id, file->path);
	if (!objects.all.count)
		return error_input(err, "run %" PRId64 " has no recorded read of a file or a URL%s",
				   run->run_id,
				   run->attribution || run->files_exact != UNKNOWN
					   ? ""
					   : "; 'netbench track' records them");
	buffer_add_text(&out, "{\"objects\":[");
	array_each(object, &objects.all) {
		buffer_add_text(&out, object == objects.all.items ? "\n" : ",\n");
		add_object(&out, *object, revisit, mirror);
	}
	buffer_add_text(&out, mirror ? "],\"mirror\":" : "]");
	if (mirror)
		json_add_string(&out, mirror);
	buffer_add_text(&out, "}\n");
	if (workspace_write(path, out.data, out.length) < 0)
		return error_system(err, "cannot write %s: %m", path);
	return 0;
}

/* The run may be a stranger's, so of its variables only those that reach its data are taken. */
static void choose_variables(const struct revisit *revisit, struct strlist *variables)
{
	scoped_strlist struct strlist all = { 0 };
	if (revisit->testbed)
		runner_case_variables(&revisit->settings.run, &revisit->testbed->workspace, &all);
	array_each(variable, &all) {
		scoped_free char *name = xstrndup(*variable, strcspn(*variable, "="));
		if (text_starts_with(name, "AWS_") || text_starts_with(name, "SSL_CERT_") ||
		    text_ends_with(name, "_CA_BUNDLE") || strcasestr(name, "_proxy"))
			strlist_add(variables, *variable);
	}
}

static cJSON *ask_reader(const char *path, const struct revisit *revisit,
			 const struct mapping_options *options, struct error *err)
{
	scoped_strlist struct strlist command = { 0 }, variables = { 0 };
	scoped_buffer struct buffer output = { 0 };
	scoped_fd int fd = -1;
	strlist_adopt(&command, install_helper_path("netbench-read"));
	strlist_adopt(&command, xasprintf("--map=%s", path));
	strlist_add(&command, "--retries=3");
	if (options->dataset)
		strlist_adopt(&command, xasprintf("--dataset=%s", options->dataset));
	if (options->slice)
		strlist_adopt(&command, xasprintf("--slice=%s", options->slice));
	choose_variables(revisit, &variables);
	pid_t pid = child_start(
		&command, (struct child_options){ &variables, .merge_stderr = true }, &fd, err);
	if (pid < 0)
		return NULL;
	read_all(fd, MOST_MAP_BYTES, &output);
	close_descriptor(&fd);
	int code = child_wait(pid);
	const char *line = child_last_line(&output);
	cJSON *map = code == EXIT_OK ? cJSON_Parse(line) : NULL;
	if (code == EXIT_BAD_INPUT || code == EXIT_CANNOT)
		error_format(err, (enum exit_status)code, "%s", line);
	else if (!map)
		error_format(err, EXIT_CANNOT, "netbench-read gave no map (exit code %d)", code);
	return map;
}

static void add_note(cJSON *notes, char *text)
{
	cJSON_AddItemToArray(notes, cJSON_CreateString(text));
	free(text);
}

/* What the ledger cannot show. */
static void add_notes(cJSON *notes, const struct result *run)
{
	int64_t rows = (int64_t)access_count(run, SOURCE_FILE);
	if (access_count_made(run, SOURCE_FILE) > rows)
		add_note(
			notes,
			xasprintf(
				"Only the first %s of the run's %s file reads and writes were recorded one by one, so only those are shown.",
				format_count(rows).text,
				format_count(access_count_made(run, SOURCE_FILE)).text));
	if (run->requests_exact == 0)
		add_note(
			notes,
			xstrdup("Some of the run's traffic could not be read as HTTP, and is left out."));
	array_each(file, &run->ledger.files)
		if (file->mapped && !file->is_code) {
			add_note(
				notes,
				xasprintf(
					"What the run read through a memory mapping, as of %s, cannot be seen and is left out.",
					file->path));
			break;
		}
}

cJSON *mapping_make(struct db *db, const struct result *run, const struct mapping_options *options,
		    struct error *err)
{
	scoped_testbed struct testbed testbed = { 0 };
	scoped_revisit struct revisit revisit = { 0 };
	scoped_json cJSON *origin = run->origin ? cJSON_Parse(run->origin) : NULL;
	const char *mirror = json_get_text(origin, "mirror");
	revisit_open(&revisit, run);
	if (testbed_open(&testbed, &(struct runner_options){ .runs_cgroup_fd = -1 }, NULL, err) <
		    0 ||
	    (!mirror && revisit_prepare(&revisit, db, &testbed, &options->params, err) < 0))
		return NULL;
	scoped_free char *path = xasprintf("%s/reads.json", testbed.workspace.folder);
	cJSON *map = write_reads(path, &revisit, mirror, err) < 0
			     ? NULL
			     : ask_reader(path, &revisit, options, err);
	if (map) {
		cJSON_AddNumberToObject(map, "run_id", (double)run->run_id);
		add_notes(cJSON_AddArrayToObject(map, "notes"), run);
	}
	return map;
}
