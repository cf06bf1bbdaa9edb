#include "insight/file_use.h"

#include <string.h>
#include <sys/param.h>

#include "record/activity.h"

#define SLOWEST_DECODING_S 1e-6 /* For a stored byte: gzip, on data that shrank 200-fold. */
#define OPENING_READS 4
#define MEASURED_SHARE 0.95 /* Of the reads without rows, for all to count as measured. */

size_t folder_length(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? (size_t)(slash - path) : 0;
}

double pause_after_s(const struct access_list *list, const struct access *access)
{
	bool is_last = access + 1 == list->items + list->count;
	return is_last ? 0 : fmax(access[1].start_s - access->end_s, 0);
}

static bool continues(const struct access *before, const struct access *after)
{
	return before->object == after->object && before->bytes == after->bytes &&
	       after->offset - before->offset == before->bytes;
}

/* As much of a pause as a codec could have spent on that access's bytes. */
static double codec_s(const struct access *access, double pause_s)
{
	return fmin(pause_s, SLOWEST_DECODING_S * (double)access->bytes);
}

/* Compressed chunks differ in size, where a buffer takes one equal piece after another. */
static double decoding_s(const struct access_list *list, const struct access *access)
{
	double pause_s = pause_after_s(list, access);
	if (!pause_s || continues(access, access + 1) ||
	    (access > list->items && continues(access - 1, access)))
		return 0;
	return codec_s(access, pause_s);
}

static void add_rows(struct file_uses *uses, const struct result *result,
		     const struct access_list *accesses, const struct extents *extents)
{
	double all_s = 0, cpu_s = result->figures.user_s + result->figures.system_s;
	array_each(access, accesses)
		all_s += access->kind == ACCESS_READ ? decoding_s(accesses, access) : 0;
	cpu_s += fmax(result_activity_s(result, ACTIVITY_CORE_WAIT), 0); /* On a busy machine. */
	double on_core = all_s > cpu_s ? cpu_s / all_s : 1;
	array_each(access, accesses) {
		struct file_use *use = &uses->items[access->object];
		if (access->kind != ACCESS_READ)
			continue;
		if (use->reads++ < OPENING_READS && access->offset == 0)
			use->opening_bytes = MAX(use->opening_bytes, access->bytes);
		use->bytes += access->bytes;
		use->end = MAX(use->end, access->offset + access->bytes);
		use->reading_s += access->share_s;
		use->decoding_s += on_core * decoding_s(accesses, access);
		use->pauses_s += pause_after_s(accesses, access);
	}
	array_each(extent, extents) {
		const struct access *access = extent->access;
		struct file_use *use = &uses->items[access->object];
		int64_t bytes = extent_repeated_bytes(extent);
		if (!bytes)
			continue;
		use->repeated_bytes += bytes;
		use->largest_repeat_bytes = MAX(use->largest_repeat_bytes, access->bytes);
		use->repeated_s += (access->share_s + on_core * decoding_s(accesses, access)) *
				   (double)bytes / (double)access->bytes;
	}
}

struct place { /* Zarr writes a chunk under another name in its folder, and then renames it. */
	uint64_t folder;
	int64_t offset, bytes;
};

static struct place place_of(const struct access *access)
{
	return (struct place){ hash_bytes(access->name, folder_length(access->name), 0),
			       access->offset, access->bytes };
}

static void add_read_backs(struct file_uses *uses, const struct access_list *accesses)
{
	scoped_map struct map writes = { 0 }; /* Those that have not been read back yet. */
	/* For each access, whether the pause after it has been counted. */
	scoped_free bool *is_counted = xcalloc(accesses->count + 1, sizeof(bool));
	array_each(access, accesses) {
		if (access->kind != ACCESS_WRITE && !writes.count)
			continue;
		struct place place = place_of(access);
		if (access->kind == ACCESS_WRITE) {
			map_put(&writes, &place, sizeof place)->value = access;
			continue;
		}
		const struct access *write = map_get(&writes, &place, sizeof place);
		if (!write)
			continue;
		map_remove(&writes, &place, sizeof place);
		/* Encoding comes before the write, and decoding after the read. */
		bool has_own_pause =
			write > accesses->items && !is_counted[write - 1 - accesses->items];
		struct file_use *use = &uses->items[access->object];
		use->read_back.reads++;
		use->read_back.bytes += access->bytes;
		use->read_back.seconds += write->share_s + access->share_s +
					  codec_s(access, pause_after_s(accesses, access));
		if (has_own_pause)
			use->read_back.seconds +=
				codec_s(write, pause_after_s(accesses, write - 1));
		is_counted[access - accesses->items] = true;
	}
}

/* Leaves in `later` what the rows of all phases lack of the totals, and returns those reads. */
static int64_t find_later(struct file_uses *uses, const struct result *result)
{
	struct access_cursor cursor = { result, SOURCE_FILE };
	struct access access;
	int64_t reads = 0;
	array_each(use, uses)
		if (!use->file->is_code) {
			use->later.reads = MAX(use->file->reads, 0);
			use->later.bytes = MAX(use->file->bytes_read, 0);
			use->later.reading_s = fmax(use->file->io_s, 0);
		}
	while (access_next(&cursor, &access)) {
		struct file_use *use = &uses->items[access.object];
		use->later.reads -= access.kind == ACCESS_READ;
		use->later.bytes -= access.kind == ACCESS_READ ? access.bytes : 0;
		use->later.reading_s -= access.end_s - access.start_s;
	}
	array_each(use, uses)
		reads += MAX(use->later.reads, 0);
	return reads;
}

/* The later reads are taken to have been decoded at the pace of those that have rows. */
static void add_later(struct file_use *use)
{
	const struct file *file = use->file;
	double pace_s = use->bytes ? use->decoding_s / (double)use->bytes : 0;
	double later_decoding_s = pace_s * (double)use->later.bytes;
	/* Any new bytes that the measured rows do not account for may have come later. */
	int64_t new_bytes = file->distinct_bytes_read - (use->bytes - use->repeated_bytes);
	if (file->distinct_bytes_read != UNKNOWN && file->writes <= 0 &&
	    use->later.bytes > MAX(new_bytes, 0)) {
		int64_t repeated_bytes = use->later.bytes - MAX(new_bytes, 0);
		use->repeated_bytes += repeated_bytes;
		use->repeated_s += (use->later.reading_s + later_decoding_s) *
				   (double)repeated_bytes / (double)use->later.bytes;
	}
	use->reads += use->later.reads;
	use->bytes += use->later.bytes;
	use->reading_s += use->later.reading_s;
	use->decoding_s += later_decoding_s;
}

/* Totals add up the time of threads that read at once, which no run can lose more than all of. */
static void fit_into(struct file_uses *uses, double wall_s)
{
	double all_s = 0;
	array_each(use, uses)
		all_s += use->reading_s + use->decoding_s;
	if (all_s <= wall_s)
		return;
	array_each(use, uses) {
		use->reading_s *= wall_s / all_s;
		use->decoding_s *= wall_s / all_s;
		use->repeated_s *= wall_s / all_s;
	}
}

void file_uses_gather(struct file_uses *uses, const struct result *result,
		      const struct access_list *accesses, const struct extents *extents)
{
	array_each(file, &result->ledger.files)
		array_push(uses)->file = file;
	if (!uses->count)
		return;
	add_rows(uses, result, accesses, extents);
	add_read_backs(uses, accesses);
	int64_t later_reads = find_later(uses, result), measured = result->figures.file_reads;
	array_each(use, uses)
		measured -= use->reads;
	uses->rows_stopped = later_reads > 0 && measured > 0;
	bool totals_apply = (double)measured >= MEASURED_SHARE * (double)later_reads;
	array_each(use, uses) {
		use->later.reading_s = fmax(use->later.reading_s, 0);
		if (totals_apply && use->later.reads > 0)
			add_later(use);
		else
			memset(&use->later, 0, sizeof use->later);
	}
	fit_into(uses, result->figures.wall_s);
}
