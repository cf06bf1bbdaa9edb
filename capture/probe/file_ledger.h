/* The probe's file events in; the rows of files and accesses, and the file figures, out. */
#pragma once

#include "capture/probe/event.h"
#include "record/capture_report.h"
#include "record/timeline.h"

/* Past these a run's totals stay exact. Further files share one row of each kind. */
#define FILE_ACCESS_MOST_ROWS 200000
#define DATA_FILE_MOST_ROWS 100000
#define CODE_FILE_MOST_ROWS 20000
#define OTHER_FILES_PATH "(other files)"

struct file_ledger;
/* The folders are as in struct probe_options, and stay the caller's. */
struct file_ledger *file_ledger_new(const char *own_folder, const char *scratch_folder);
void file_ledger_free(struct file_ledger *files); /* Accepts NULL. */

void file_ledger_add(struct file_ledger *files, const struct probe_event *event);
void file_ledger_add_boundary(struct file_ledger *files, int64_t monotonic_ns);
const char *file_ledger_mapped_path(const struct file_ledger *files); /* Of a data file, or NULL. */

/* Adds to a report that may have requests already. After this, only free is allowed. */
void file_ledger_finish(struct file_ledger *files, const struct run_timeline *run, bool missed_some,
			struct capture_report *report);
/* As file_ledger_finish, during the run, with only one phase's accesses and their files. */
void file_ledger_peek(const struct file_ledger *files, const struct run_timeline *run,
		      int64_t phase, bool missed_some, struct capture_report *report);
