#include "capture/probe/source.h"

#include <unistd.h>

#include "base/install.h"
#include "capture/preload.h"
#include "capture/probe/file_ledger.h"
#include "capture/probe/reader.h"
#include "capture/probe/sockets.h"
#include "capture/probe/unseen.h"

struct probe_source {
	struct capture_source source;
	struct capture_source *packets;
	struct keylogs keylogs;
	char *own_folder, *scratch_folder;
	unsigned subjects;

	/* During a run. The reader's thread uses them, unless it is paused. */
	struct probe_reader *reader;
	struct sockets *sockets;
	struct file_ledger *files;
	struct unseen *unseen;
};

static void on_event(void *user, const struct probe_event *event)
{
	struct probe_source *probe = user;
	if (probe_is_socket_event(event)) {
		sockets_add(probe->sockets, event);
		return;
	}
	if (probe->files)
		file_ledger_add(probe->files, event);
	unseen_add(probe->unseen, event);
}

static int check(const struct capture_source *source, bool has_origin, struct error *err)
{
	const struct probe_source *probe = (const struct probe_source *)source;
	return probe->packets ? probe->packets->check(probe->packets, has_origin, err) : 0;
}

static struct probe_summary stop_reading(struct probe_source *probe)
{
	probe->source.probe_setting = NULL;
	return probe->reader ? probe_reader_close(take(probe->reader))
			     : (struct probe_summary){ 0 };
}

static void free_run(struct probe_source *probe)
{
	stop_reading(probe);
	sockets_free(take(probe->sockets));
	file_ledger_free(take(probe->files));
	unseen_free(take(probe->unseen));
}

static int begin_run(struct capture_source *source, const struct planned_run *run,
		     struct error *err)
{
	struct probe_source *probe = (struct probe_source *)source;
	probe->sockets = sockets_new(&probe->keylogs);
	if (probe->subjects & PROBE_FILES)
		probe->files = file_ledger_new(probe->own_folder, probe->scratch_folder);
	probe->unseen = unseen_new(run, probe->subjects);
	probe->reader = probe_reader_open(probe->subjects, on_event, probe, err);
	if (!probe->reader ||
	    (probe->packets && probe->packets->begin_run(probe->packets, run, err) < 0)) {
		free_run(probe);
		return -1;
	}
	source->probe_setting = probe_reader_setting(probe->reader);
	return 0;
}

static void add_boundary(struct capture_source *source, int64_t monotonic_ns)
{
	struct probe_source *probe = (struct probe_source *)source;
	if (probe->packets)
		probe->packets->add_boundary(probe->packets, monotonic_ns);
	if (!probe->files)
		return;
	probe_reader_pause(probe->reader);
	file_ledger_add_boundary(probe->files, monotonic_ns);
	probe_reader_resume(probe->reader);
}

static struct capture_totals totals(struct capture_source *source)
{
	struct probe_source *probe = (struct probe_source *)source;
	if (probe->packets)
		return probe->packets->totals(probe->packets);
	if (!probe->reader)
		return (struct capture_totals){ 0 };
	probe_reader_pause(probe->reader);
	struct capture_totals so_far = sockets_totals(probe->sockets);
	probe_reader_resume(probe->reader);
	return so_far;
}

static void peek(struct capture_source *source, const struct run_block *block,
		 struct capture_report *report)
{
	struct probe_source *probe = (struct probe_source *)source;
	if (probe->packets)
		probe->packets->peek(probe->packets, block, report);
	probe_reader_pause(probe->reader);
	unsigned missed = probe_reader_has_lost_events(probe->reader)
				  ? probe->subjects
				  : unseen_so_far(probe->unseen);
	if (!probe->packets)
		sockets_peek(probe->sockets, block, missed & PROBE_SOCKETS, report);
	if (probe->files)
		file_ledger_peek(probe->files, &block->timeline, BLOCK_PHASE, missed & PROBE_FILES,
				 report);
	probe_reader_resume(probe->reader);
}

static int end_run(struct capture_source *source, const struct run_timeline *timeline,
		   struct capture_report *report, struct error *err)
{
	struct probe_source *probe = (struct probe_source *)source;
	struct probe_summary summary = stop_reading(probe);
	unseen_ask_mirror(probe->unseen, on_event, probe);
	unsigned missed =
		unseen_finish(probe->unseen, &summary, timeline,
			      probe->files ? file_ledger_mapped_path(probe->files) : NULL);
	int status = 0;
	if (!probe->packets)
		sockets_finish(probe->sockets, timeline, missed & PROBE_SOCKETS, report);
	else if ((status = probe->packets->end_run(probe->packets, timeline, report, err)) == 0)
		sockets_amend(probe->sockets, timeline, report);
	if (probe->files)
		file_ledger_finish(probe->files, timeline, missed & PROBE_FILES, report);
	report->remark = map_intern(&report->ledger.strings, unseen_remark(probe->unseen));
	free_run(probe);
	return status;
}

static void close_source(struct capture_source *source)
{
	struct probe_source *probe = (struct probe_source *)source;
	free_run(probe);
	capture_source_close(probe->packets);
	keylogs_free(&probe->keylogs);
	free(probe->own_folder);
	free(probe->scratch_folder);
	free(probe);
}

static int check_library(struct error *err)
{
	scoped_free char *path = install_helper_path(PROBE_LIBRARY);
	if (access(path, R_OK) == 0)
		return 0;
	return error_system(err, "cannot read the probe, %s: %m; install netbench again", path);
}

struct capture_source *probe_source_open(const struct probe_options *options, struct error *err)
{
	struct probe_source *probe = xmalloc(sizeof *probe);
	*probe = (struct probe_source){
		.source = { .check = check,
			    .begin_run = begin_run,
			    .add_boundary = add_boundary,
			    .totals = totals,
			    .peek = peek,
			    .end_run = end_run,
			    .close = close_source },
		.packets = options->packets,
		.own_folder = xstrdup(options->own_folder),
		.scratch_folder = xstrdup(options->scratch_folder),
		.subjects = PROBE_CONNECTS | (options->packets ? 0 : PROBE_SOCKETS) |
			    (options->no_files ? 0 : PROBE_FILES),
	};
	if (options->packets || (check_library(err) == 0 &&
				 keylogs_open(&probe->keylogs, &options->keylog_paths, err) == 0))
		return &probe->source;
	close_source(&probe->source);
	return NULL;
}
