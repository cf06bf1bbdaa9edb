/* Which line of the user's own code a Python thread is at, and what that line is doing. */
#pragma once

#include "process/python.h"

/* By the Python frames within the line. */
enum callee {
	CALLS_NO_PYTHON, /* It computes, or calls compiled code directly. */
	CALLS_HELPER,	 /* The standard library, or a package for arithmetic. */
	CALLS_PACKAGE,	 /* Any other package, which may well read data. */
	CALLS_WORKERS,	 /* It has handed work to other threads or processes. */
};

struct user_code {	  /* All zeros is empty. */
	struct map files; /* A Python file's path gives whose it is. */
};
void user_code_free(struct user_code *code);

struct user_line {
	char *site; /* "read.py:12 load"; NULL outside the user's code. The caller frees it. */
	const char *path; /* NULL for code that is in no file. It lives as long as `code`. */
	int number;
	enum callee callee;
};

/*
 * For the thread whose innermost frame is there. `owns_command` says that code given with -c or on
 * stdin is the user's, and not that of a helper which a library has started.
 */
struct user_line user_code_find(struct user_code *code, struct python *python, uint64_t address,
				bool owns_command);

/*
 * The site of a stopped thread. A library's thread has none of its own, and takes that of the one
 * thread which is waiting for a library, if there is just one. May be NULL; the caller frees it.
 */
char *user_code_site_of_stopped(struct python *python, pid_t tid);
