/* One invocation of netbench, and what explains a difference between machines. */
#pragma once

#include "base/map.h"
#include "record/figures.h"

#define BATCH_REPLAY "replay"

struct batch {
	int64_t batch_id;
	const char *uid;  /* Identifies it across databases, so that it is imported once. */
	const char *kind; /* track, time, analyze, replay, or the format it was imported from */
	const char *label;
	const char *started_at, *finished_at;
	const char *machine, *cpu, *kernel, *file_system;
	int64_t cores; /* That netbench may use. */
	int64_t memory_bytes;
	double load; /* The one-minute load average at its start. */
	const char *netbench_version, *git_commit;
	const char *folder; /* The current one. */
	const char *plan;   /* As JSON, all that is needed to plan its runs again. */
	int64_t planned_runs;
	struct map strings; /* Owns the text: see batch_keep. */
};

void batch_init(struct batch *batch); /* With everything unknown. */
void batch_free(struct batch *batch); /* Also accepts all zeros. */
#define scoped_batch __attribute__((cleanup(batch_free)))

/* A UTF-8 copy that lives as long as the batch. NULL gives NULL. */
const char *batch_keep(struct batch *batch, const char *text);
