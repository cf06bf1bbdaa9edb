/*
 * What the stages of a run return. Each fills one of these and nothing else, and record/join.h
 * makes a result of them. A part owns its text, which is redacted when it is joined.
 */
#pragma once

#include "record/capture_report.h"
#include "record/profile_report.h"
#include "record/result.h"
#include "record/time_spent.h"

struct marked_phase {
	const char *name; /* Redacted already, since names that differ only in a secret are one. */
	double start_s;
	bool incomplete; /* Marks that entered it were dropped, so its figures are not known. */
};

struct marks_report { /* What the case said of itself. */
	ARRAY(struct marked_phase) phases;
	ARRAY(struct span) spans; /* Never empty: the first is `start`, at 0. */
	int64_t measured;	  /* The measured phase's index; UNKNOWN until it begins. */
	ARRAY(struct metric) metrics;
	ARRAY(struct info) info;
	const char *checksum, *skip_reason;
	const char *ignored; /* A remark on the marks that were not taken; NULL if all were. */
	struct map strings;
};

struct trace_report {		     /* What the tracer saw. */
	ARRAY(struct crash) crashes; /* Without their phases. */
	ARRAY(struct stack) stacks;
	struct map strings;
};

#define RUNTIME_BYTES INT64_C(256000000) /* An interpreter and its libraries. */

struct memory_report {
	int64_t peak_bytes;
	struct run_figures figures;
	/* The most that its processes held at once, counting each only up to RUNTIME_BYTES. */
	int64_t runtime_bytes;
};

struct time_report {
	struct time_division division; /* All zeros if it is not known. */
	ARRAY(struct moment) moments;
};

enum ending {
	ENDING_EXIT, /* By itself, even if of a signal. */
	ENDING_INTERRUPT,
	ENDING_SUSPENDED, /* The case cannot run freely while its tracer and reader is stopped. */
	ENDING_TIMEOUT,
	ENDING_MEMORY_LIMIT,
	ENDING_KERNEL_OOM,
	ENDING_GUARD_LOST,
};

struct command_report { /* How the command began and ended. */
	enum ending ending;
	int64_t pid, started_date_ns;
	double total_s;
	int64_t exit_code;
	char *signal;
	char *failure; /* "exit code 1: ValueError"; NULL after exit code 0. */
	char *stdout_tail, *stderr_tail;
	bool left_running; /* Some process outlived it. */
	bool had_oom_kill; /* The kernel killed one of its processes for lack of memory. */
};

struct run_parts {
	struct marks_report marks;
	struct command_report command;
	struct trace_report trace;
	struct run_figures cpu;
	struct memory_report memory;
	struct time_report time;
	struct capture_report capture;
	struct profile_report profile;
};

struct outcome { /* What the parts say became of the run. */
	enum status status;
	char reason[1024];
};

void run_parts_init(struct run_parts *parts); /* With everything unknown. */
void run_parts_free(struct run_parts *parts);
#define scoped_run_parts __attribute__((cleanup(run_parts_free)))

void marks_report_free(struct marks_report *marks);
const struct span *marks_last_span(const struct marks_report *marks);
/* Valid while the marks gain no span. */
struct run_timeline run_parts_timeline(const struct run_parts *parts, int64_t run_id,
				       int64_t zero_ns);
