/* A command's stdout or stderr: read as fast as it comes, in bounded memory. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"

#define OUTPUT_TAIL_BYTES 16384

struct output {
	int read_fd, write_fd; /* -1 while closed. */
	void (*echo)(
		const char *text); /* Gets it all, redacted and safe for a terminal; or NULL. */
	struct buffer recent, unechoed;
	bool cut; /* `recent` lacks the beginning. */
};
#define OUTPUT_CLOSED ((struct output){ .read_fd = -1, .write_fd = -1 })

int output_open(struct output *output, void (*echo)(const char *text), struct error *err);
void output_close(struct output *output);

bool output_read(struct output *output);  /* Once, without blocking; false if there was nothing. */
void output_drain(struct output *output); /* What the pipe holds now, and an unfinished line. */
void output_add(struct output *output, const char *bytes, size_t length);

/* The end of what came since the last call, as redacted UTF-8. The caller frees it. */
char *output_take_tail(struct output *output) NEVER_NULL;
