/* One thread's frames, and what is made of them: text, the frame to blame, a signature. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/map.h"

struct frame {		      /* Its texts come from one pool: equal ones share an address. */
	const char *text;     /* "close_files (faulty.c:41)" */
	const char *function; /* NULL without a symbol. */
	const char *module;   /* The file name of the library, program or script; may be NULL. */
	bool interrupted;     /* By a signal: the frames before it are the handler's. */
};

struct frame_list { /* Innermost first. */
	struct frame *items;
	size_t count, capacity;
};

struct backtrace {
	struct frame_list native, python;
};
void backtrace_free(struct backtrace *backtrace);
#define scoped_backtrace __attribute__((cleanup(backtrace_free)))

bool backtrace_names_python(const char *module); /* Whether this file is the interpreter. */

/* A frame a line, with recursion folded. The caller frees it. */
char *backtrace_text(const struct backtrace *backtrace) NEVER_NULL;

/*
 * The innermost frame that is not a signal handler's, the C library's or the Python interpreter's;
 * after a stack overflow, one of the recursion. NULL if there are no frames.
 */
const struct frame *backtrace_blame(const struct backtrace *backtrace, bool overflowed);

struct signature {
	char text[16];
};
/* The same for the same fault, wherever libraries were loaded and whichever lines have moved. */
struct signature backtrace_signature(const struct backtrace *backtrace, const char *signal,
				     bool overflowed);
