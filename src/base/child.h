/* The programs that netbench runs around a case, unmeasured. Each dies with netbench. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/strlist.h"

struct child_options {
	const struct strlist *variables; /* NAME=VALUE, over netbench's own; may be NULL. */
	bool own_group;			 /* So that Ctrl-C does not reach it. */
	bool merge_stderr;		 /* Into the output. */
};

/* With `output_fd`, its stdout is a pipe and its stdin empty. Returns its pid, or -1. */
pid_t child_start(const struct strlist *command, struct child_options options, int *output_fd,
		  struct error *err);
/* Returns its exit code as a shell would give it. */
int child_wait(pid_t pid);
/* Both; `output` may be NULL, and keeps only the end of a long one. Returns the code, or -1. */
int child_run(const struct strlist *command, struct child_options options, struct buffer *output,
	      struct error *err);

/* The last line of a child's output, without a leading "netbench: ". Cuts the buffer there. */
const char *child_last_line(struct buffer *output);
