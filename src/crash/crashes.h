/* Turns the fatal signals of a traced tree into rows of crashes. */
#pragma once

#include <sys/types.h>

#include "record/parts.h"

#define CRASHES_MAX 100 /* Rows in one run. */

struct crashes;
/* Rows get their `time_s` from `zero_ns`, and no phase. */
struct crashes *crashes_new(struct trace_report *report) NEVER_NULL;
void crashes_finish(struct crashes *crashes, int64_t zero_ns); /* Writes the rows, and frees. */

/* The thread is stopped, about to get this core-dumping signal. Its program may yet handle it. */
void crashes_note_signal(struct crashes *crashes, pid_t tid, int signal);
/* The thread is stopped on its way out, because its process got this core-dumping signal. */
void crashes_note_death(struct crashes *crashes, pid_t tid, int signal);
void crashes_forget(struct crashes *crashes, pid_t pid); /* The id may now be used again. */

/* The row for a process that nobody traced. */
void crashes_add_untraced(struct trace_report *report, pid_t pid, const char *command, int signal,
			  double time_s);
