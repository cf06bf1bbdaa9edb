/*
 * A thread's Python frames, read from CPython's memory. Nothing is run or installed in the process,
 * so this works under -I, in a deadlock and after a crash, and takes no signal from the program.
 */
#pragma once

#include <elfutils/libdwfl.h>
#include <sys/types.h>

#include "process/backtrace.h"
#include "process/python_layout.h"

struct python {			  /* All zeros has not been found. */
	uint64_t runtime_address; /* Of _PyRuntime. */
	bool readable;
	struct python_layout layout;
};

/* Looks among the process's libraries, unless it has been found already. */
void python_find(struct python *python, Dwfl *dwfl, pid_t tid);
/* Appends the stopped thread's frames, if it has any. Their texts go into `texts`. */
void python_walk(const struct python *python, pid_t tid, struct map *texts,
		 struct frame_list *frames);
