/* A file is a path, as the program spelt it. An object is the file that last opened as it. */
#include "capture/probe/file_ledger.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/redact.h"
#include "base/text.h"
#include "capture/probe/byte_set.h"
#include "capture/probe/code_paths.h"
#include "capture/probe/file_phases.h"

#define RANGES_MOST_BYTES (64 << 20) /* For distinct_bytes_read, of all files together. */
#define PATHS_MOST_BYTES (32 << 20)
#define MOST_OBJECTS 1000000

struct tracked_file {
	struct file row;
	int64_t index;
	struct byte_set read;
};

struct file_ledger {
	struct code_paths code;
	ARRAY(struct tracked_file *) files;
	struct map by_path, by_object;
	struct tracked_file *others[2]; /* These two are indexed by is_code. */
	size_t counts[2];
	size_t paths_bytes, ranges_bytes;
	const char *mapped_path;
	/* Their times count from `origin_ns` until the run's own zero is known. */
	ARRAY(struct file_access) accesses;
	int64_t origin_ns;
	struct file_phases phases;
};

struct file_ledger *file_ledger_new(const char *own_folder, const char *scratch_folder)
{
	struct file_ledger *files = xcalloc(1, sizeof *files);
	files->code = (struct code_paths){ own_folder, scratch_folder };
	files->origin_ns = clock_now_ns();
	return files;
}

void file_ledger_free(struct file_ledger *files)
{
	if (!files)
		return;
	array_each(file, &files->files) {
		byte_set_free(&(*file)->read);
		free(*file);
	}
	array_free(&files->files);
	array_free(&files->accesses);
	map_free(&files->by_path);
	map_free(&files->by_object);
	code_paths_free(&files->code);
	file_phases_free(&files->phases);
	free(files);
}

static struct tracked_file *add_file(struct file_ledger *files, const char *path, bool is_code)
{
	struct tracked_file *file = xcalloc(1, sizeof *file);
	file->row = (struct file){ .path = path, .is_code = is_code };
	file->index = (int64_t)files->files.count;
	files->counts[is_code]++;
	return *array_push(&files->files) = file;
}

static struct tracked_file *other_files(struct file_ledger *files, bool is_code)
{
	if (!files->others[is_code]) {
		files->others[is_code] = add_file(files, OTHER_FILES_PATH, is_code);
		files->others[is_code]->row.distinct_bytes_read = UNKNOWN;
	}
	return files->others[is_code];
}

/* NULL for code that was merely looked for, of which imports alone make thousands. */
static struct tracked_file *file_named(struct file_ledger *files, const struct probe_event *event)
{
	scoped_free char *path = xstrdup(event->text);
	path_tidy(path);
	size_t length = strlen(path);
	struct tracked_file *file = map_get(&files->by_path, path, length);
	if (file)
		return file;
	bool is_code = event->kind == PROBE_LOADED || code_paths_has(&files->code, path);
	if (event->kind == PROBE_MISSING &&
	    (is_code || is_on_search_path(path, text_or_empty(getenv("PATH")))))
		return NULL;
	if (!length || files->paths_bytes + length > PATHS_MOST_BYTES ||
	    files->counts[is_code] >= (is_code ? CODE_FILE_MOST_ROWS : DATA_FILE_MOST_ROWS))
		return other_files(files, is_code);
	files->paths_bytes += length;
	struct map_entry *entry = map_put(&files->by_path, path, length);
	return entry->value = add_file(files, entry->key, is_code);
}

static struct tracked_file *known_object(const struct file_ledger *files,
					 const struct probe_event *event)
{
	return map_get(&files->by_object, &event->object, sizeof event->object);
}

static void name_object(struct file_ledger *files, const struct probe_event *event,
			struct tracked_file *file)
{
	if (file == files->others[false] || files->by_object.count >= MOST_OBJECTS)
		map_remove(&files->by_object, &event->object, sizeof event->object);
	else
		map_put(&files->by_object, &event->object, sizeof event->object)->value = file;
}

static void add_open(struct file_ledger *files, const struct probe_event *event)
{
	struct tracked_file *file = file_named(files, event);
	if (!file)
		return;
	if (event->error || event->kind == PROBE_MISSING) {
		file->row.failed_opens++;
		return;
	}
	file->row.opens++;
	name_object(files, event, file);
}

/* The kernel's name has its links resolved, so the program's own is kept while it is still true. */
static void add_name(struct file_ledger *files, const struct probe_event *event)
{
	const struct tracked_file *known = known_object(files, event);
	if (!known || (*event->text && !is_same_file(known->row.path, event->text)))
		name_object(files, event, file_named(files, event));
}

static void add_loaded(struct file_ledger *files, const struct probe_event *event)
{
	struct file *row = &file_named(files, event)->row;
	row->is_code |= !row->reads && !row->writes && !text_equal(row->path, OTHER_FILES_PATH);
	row->mapped |= row->is_code && strstr(row->path, ".so");
}

static void add_distinct(struct file_ledger *files, struct tracked_file *file,
			 const struct probe_event *event)
{
	if (file->row.distinct_bytes_read == UNKNOWN)
		return;
	files->ranges_bytes -= byte_set_memory_bytes(&file->read);
	if (event->offset >= 0)
		byte_set_add(&file->read, event->offset, event->bytes);
	if (event->offset < 0 ||
	    files->ranges_bytes + byte_set_memory_bytes(&file->read) > RANGES_MOST_BYTES) {
		file->row.distinct_bytes_read = UNKNOWN;
		byte_set_free(&file->read);
	}
	files->ranges_bytes += byte_set_memory_bytes(&file->read);
}

static void add_access(struct file_ledger *files, const struct probe_event *event)
{
	struct tracked_file *file = known_object(files, event) ?: other_files(files, false);
	bool is_write = event->kind == PROBE_WRITTEN;
	*(is_write ? &file->row.writes : &file->row.reads) += 1;
	*(is_write ? &file->row.bytes_written : &file->row.bytes_read) += event->bytes;
	file->row.io_s += seconds_from_ns(event->end_ns - event->start_ns);
	if (!is_write)
		add_distinct(files, file, event);
	if (file->row.is_code)
		return;
	file_phases_add(&files->phases,
			(struct queued_access){ event->start_ns, (int32_t)event->bytes, is_write });
	if (files->accesses.count == FILE_ACCESS_MOST_ROWS)
		return;
	*array_push(&files->accesses) = (struct file_access){
		.file = file->index,
		.pid = event->pid,
		/* Ranges of different files must not look like the same bytes. */
		.offset = file == files->others[false] ? UNKNOWN : event->offset,
		.bytes = event->bytes,
		.start_s = seconds_from_ns(event->start_ns - files->origin_ns),
		.end_s = seconds_from_ns(event->end_ns - files->origin_ns),
		.is_write = is_write,
	};
}

static void add_mapping(struct file_ledger *files, const struct probe_event *event)
{
	struct file *row = &(known_object(files, event) ?: other_files(files, false))->row;
	row->mapped = true;
	if (!row->is_code && !files->mapped_path)
		files->mapped_path = row->path;
}

void file_ledger_add(struct file_ledger *files, const struct probe_event *event)
{
	switch (event->kind) {
	case PROBE_OPENED:
	case PROBE_MISSING:
		return add_open(files, event);
	case PROBE_NAMED:
		return add_name(files, event);
	case PROBE_READ:
	case PROBE_WRITTEN:
		return add_access(files, event);
	case PROBE_MAPPED:
		return add_mapping(files, event);
	case PROBE_LOADED:
		return add_loaded(files, event);
	case PROBE_STARTED:
		return code_paths_add_program(&files->code, event->text);
	default:
		return;
	}
}

void file_ledger_add_boundary(struct file_ledger *files, int64_t monotonic_ns)
{
	file_phases_add_boundary(&files->phases, monotonic_ns);
}

const char *file_ledger_mapped_path(const struct file_ledger *files)
{
	return files->mapped_path;
}

static void move_file(struct tracked_file *file, struct ledger *ledger)
{
	scoped_free char *text = text_from_bytes(file->row.path, strlen(file->row.path));
	scoped_free char *path = redact_text(text);
	struct file *row = array_push(&ledger->files);
	*row = file->row;
	row->path = map_intern(&ledger->strings, path);
	if (row->distinct_bytes_read != UNKNOWN)
		row->distinct_bytes_read = byte_set_count(&file->read);
	byte_set_free(&file->read);
}

static int by_start(const void *a, const void *b)
{
	const struct file_access *left = a, *right = b;
	return (left->start_s > right->start_s) - (left->start_s < right->start_s);
}

static void tally(const struct file_ledger *files, const struct run_timeline *run, bool missed_some,
		  struct capture_report *report)
{
	file_phases_tally(&files->phases, run, missed_some, &report->figures);
	report->files_exact = !missed_some && !files->phases.was_told_too_late;
}

static struct file_access place_in_run(const struct file_ledger *files, struct file_access access,
				       const struct run_timeline *run)
{
	double zero_s = seconds_from_ns(run->zero_ns - files->origin_ns);
	access.phase = file_phase_at(run, files->origin_ns + llround(access.start_s * 1e9));
	access.start_s = fmax(access.start_s - zero_s, 0);
	access.end_s = fmax(access.end_s - zero_s, 0);
	return access;
}

static void add_to_totals(struct tracked_file *file, const struct file_access *access)
{
	*(access->is_write ? &file->row.writes : &file->row.reads) += 1;
	*(access->is_write ? &file->row.bytes_written : &file->row.bytes_read) += access->bytes;
	file->row.io_s += access->end_s - access->start_s;
	if (!access->is_write && access->offset < 0)
		file->row.distinct_bytes_read = UNKNOWN;
	else if (!access->is_write)
		byte_set_add(&file->read, access->offset, access->bytes);
}

void file_ledger_peek(const struct file_ledger *files, const struct run_timeline *run,
		      int64_t phase, bool missed_some, struct capture_report *report)
{
	struct file_ledger *used = file_ledger_new(NULL, NULL);
	tally(files, run, missed_some || files->mapped_path, report);
	array_each(each, &files->accesses) {
		struct file_access access = place_in_run(files, *each, run);
		if (access.phase != phase)
			continue;
		struct map_entry *entry = map_put(&used->by_object, &each->file, sizeof each->file);
		struct tracked_file *file = entry->value =
			entry->value
				?: add_file(used, files->files.items[each->file]->row.path, false);
		add_to_totals(file, &access);
		access.file = file->index;
		*array_push(&report->ledger.file_accesses) = access;
	}
	array_sort(&report->ledger.file_accesses, by_start);
	array_each(file, &used->files)
		move_file(*file, &report->ledger);
	file_ledger_free(used);
}

void file_ledger_finish(struct file_ledger *files, const struct run_timeline *run, bool missed_some,
			struct capture_report *report)
{
	tally(files, run, missed_some, report);
	array_free(&files->phases.queue);
	array_each(file, &files->files)
		move_file(*file, &report->ledger);
	array_sort(&files->accesses, by_start);
	array_each(access, &files->accesses)
		*array_push(&report->ledger.file_accesses) = place_in_run(files, *access, run);
}
