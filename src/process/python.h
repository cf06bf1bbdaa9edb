/*
 * CPython's threads, frames and GIL, read from its memory. Nothing is run or installed in the
 * process, so this works under -I, in a deadlock and after a crash, and takes no signal from the
 * program. The process need not be stopped, but then what is read may be changing.
 */
#pragma once

#include "process/backtrace.h"
#include "process/mappings.h"
#include "process/python_layout.h"

#define PYTHON_MAX_LINKS 20000 /* Followed in one list of interpreters, threads or frames. */

struct python {			  /* All zeros has not been found. */
	pid_t tid;		  /* The thread through which the memory is read. */
	bool present;		  /* The process has an interpreter, */
	bool readable;		  /* and it is one that we know. */
	uint64_t runtime_address; /* Of _PyRuntime. */
	struct python_layout layout;
	size_t tid_offset; /* In the C library's record of a thread; 0 until it is known. */
	struct map codes;  /* A code object's address gives what has been read of it. */
};

/* Looks in the process's program and libraries, unless it is readable already. */
void python_find(struct python *python, pid_t tid, const struct mappings *mappings);
void python_free(struct python *python); /* Leaves all zeros. */

uint64_t python_main_interpreter(const struct python *python); /* 0 until there is one. */

struct python_thread {
	uint64_t state;	  /* The address of its PyThreadState. */
	uint64_t pthread; /* Its pthread_self(), which unlike its kernel id holds after a fork. */
};

struct python_thread_list {
	struct python_thread *items;
	size_t count, capacity;
};

/* Appends those that have a frame. */
void python_list_threads(const struct python *python, struct python_thread_list *threads);
/* Its kernel id, or 0. `python->tid` must be the process's id. */
pid_t python_thread_id(struct python *python, const struct python_thread_list *threads,
		       size_t index);
/* 0 if the thread has no frame now, or its state has passed to another. */
uint64_t python_innermost_frame(const struct python *python, struct python_thread thread);

struct python_frame {		     /* Valid until the next frame is read. */
	const char *path, *function; /* NULL if they cannot be read. */
	uint64_t file_object;	     /* The same for all that was compiled together. */
	struct python_code *code;
	int64_t offset_bytes;
};

/* Reads the frame at `*address`, and moves that on to the caller's. False past the last. */
bool python_next_frame(struct python *python, uint64_t *address, struct python_frame *frame);
int python_line(const struct python *python, const struct python_frame *frame);

uint64_t python_stopped_frame(struct python *python, pid_t tid); /* Its innermost, or 0. */
/* Appends a stopped thread's frames, if it has any. Their texts go into `texts`. */
void python_walk(struct python *python, pid_t tid, struct map *texts, struct frame_list *frames);

struct python_gil {
	uint64_t start, end; /* A thread that waits on a futex in here waits for the GIL. */
	uint64_t holder;     /* A thread's state; 0 while it is free. */
};

/* `gil` starts as all zeros. False if there is none yet, or the build has none. */
bool python_read_gil(const struct python *python, struct python_gil *gil);
