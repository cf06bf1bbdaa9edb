/*
 * One thread, looked at many times a second without stopping it. Looking at one that has not run
 * since the last time takes a single read.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct thread {
	pid_t pid, tid;
	int schedstat_fd, stat_fd;		  /* -1 where the file is opened anew each time. */
	int64_t run_ns, core_wait_ns, turns;	  /* A wait is counted only when it is over. */
	int64_t user_ticks, system_ticks, faults; /* A tick is 1 / sysconf(_SC_CLK_TCK) seconds. */
	char state;				  /* As in ps: R runs or is ready to. */
	bool may_have_run;			  /* Between the last two looks. */
	/* Of its whole process, when the thread had last run: */
	int64_t thread_count, rss_bytes;
	uint64_t program; /* Changes at an exec. */
};

void thread_open(struct thread *thread, pid_t pid, pid_t tid);
bool thread_look(struct thread *thread); /* False once it has ended. */
void thread_close(struct thread *thread);

enum wait_kind {
	WAIT_NONE,  /* It is running after all. */
	WAIT_SLEEP, /* For time to pass. */
	WAIT_CHILD,
	WAIT_LOCK,
	WAIT_OTHER,
};

struct thread_wait {
	enum wait_kind kind;
	uint64_t lock_address;
	uint64_t stack_pointer;
	bool survives_stop; /* The program cannot tell if a tracer stops it in this wait. */
};

/* What a thread that is not running waits for, by the system call that it is in. */
struct thread_wait thread_wait(const struct thread *thread);
