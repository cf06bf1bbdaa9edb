#include "profile/libraries.h"

#include <string.h>

#include "process/binary.h"
#include "profile/library_names.h"
#include "record/profile_rows.h"

#define UNSAMPLED "not sampled"
/* Samples and the kernel's count differ by chance. A larger gap is time that we did not see. */
#define LARGEST_SCALE 1.25

struct mapped_file {
	char *library;
	struct binary *binary; /* NULL where its symbols cannot matter, or cannot be read. */
};

static const char *library_at(struct libraries *libraries, pid_t pid, const struct mapping *mapping,
			      uint64_t address)
{
	struct map_entry *entry = map_put(&libraries->files, mapping->path, strlen(mapping->path));
	struct mapped_file *file = entry->value;
	if (!file) {
		entry->value = file = xcalloc(1, sizeof *file);
		file->library = library_of_mapping(mapping);
		if (library_may_embed(file->library))
			file->binary = binary_open(pid, mapping);
	}
	const char *embedded =
		file->binary ? library_of_function(binary_function(file->binary, mapping, address))
			     : NULL;
	return embedded ? embedded : file->library;
}

static struct tally *tally_of(struct libraries *libraries, const char *name)
{
	struct map_entry *entry = map_put(&libraries->by_name, name, strlen(name));
	if (!entry->value)
		entry->value = xcalloc(1, sizeof(struct tally));
	return entry->value;
}

void libraries_charge(struct libraries *libraries, struct observed_process *process,
		      uint64_t address, double time_s, double cpu_s)
{
	const struct mapping *mapping = observed_mapping(process, address);
	if (!mapping) /* The process has ended before we could look. */
		return;
	tally_add(tally_of(libraries, library_at(libraries, process->pid, mapping, address)),
		  time_s, cpu_s);
	tally_add(&libraries->sampled_s, time_s, cpu_s);
	tally_add(&libraries->samples, time_s, 1);
}

/* `like` says how the time was spread over the run. */
static void add_row(struct profile_report *report, const char *name, double seconds,
		    const struct tally *like, double startup_s)
{
	if (seconds > 0)
		*array_push(&report->rows) = (struct profile_row){
			.kind = PROFILE_LIBRARY,
			.name = map_intern(&report->strings, name),
			.seconds = seconds,
			.requests = UNKNOWN,
			.bytes = UNKNOWN,
			.startup_s = like->total > 0
					     ? seconds * tally_before(like, startup_s) / like->total
					     : 0,
			.codec = library_is_codec(name),
		};
}

void libraries_report(const struct libraries *libraries, const struct figures *figures,
		      double startup_s, struct profile_report *report)
{
	report->cpu_samples = llround(tally_since(&libraries->samples, startup_s));
	double sampled_s = libraries->sampled_s.total;
	if (sampled_s <= 0)
		return;
	double scale = isnan(figures->user_s) ? 1 : figures->user_s / sampled_s;
	if (scale > LARGEST_SCALE) {
		add_row(report, UNSAMPLED, figures->user_s - sampled_s, &libraries->sampled_s,
			startup_s);
		scale = 1;
	}
	for (struct map_entry *entry = NULL; (entry = map_next(&libraries->by_name, entry));) {
		const struct tally *tally = entry->value;
		add_row(report, entry->key, tally->total * scale, tally, startup_s);
	}
	add_row(report, PROFILE_KERNEL, figures->system_s, &libraries->kernel_ticks, startup_s);
}

void libraries_free(struct libraries *libraries)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&libraries->by_name, entry));) {
		tally_free(entry->value);
		free(entry->value);
	}
	for (struct map_entry *entry = NULL; (entry = map_next(&libraries->files, entry));) {
		struct mapped_file *file = entry->value;
		binary_close(&file->binary);
		free(file->library);
		free(file);
	}
	map_free(&libraries->by_name);
	map_free(&libraries->files);
	tally_free(&libraries->samples);
	tally_free(&libraries->sampled_s);
	tally_free(&libraries->kernel_ticks);
}
