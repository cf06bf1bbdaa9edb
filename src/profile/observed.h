/* The case's processes and threads, and where each thread was at the latest look. */
#pragma once

#include "process/procfs.h"
#include "process/python_modules.h"
#include "process/thread.h"
#include "process/unwinder.h"
#include "profile/sites.h"

struct walk {		     /* A thread's latest; kept by walks.c. */
	struct thread asked; /* As it was then; its descriptors are not its own. */
	bool is_awaited, is_current;
	uint64_t stack_pointer;
	struct call_list calls; /* These two until they are named, */
	struct backtrace backtrace;
	char *text; /* and then this, under --stacks. */
	int64_t owed_samples;
};

struct observed_thread {
	struct thread now;
	struct thread before;  /* At the look before; its descriptors are not its own. */
	int64_t looks, ran_ns; /* When it was last found to have run. */
	struct python_thread python;
	struct thread_wait wait; /* Its kind is WAIT_NONE while it waits for the GIL. */
	bool wait_is_known, waits_for_gil;
	struct walk walk;
	struct place place;
	int64_t unsampled_ticks; /* Its user time that no interrupt has accounted for. */
};

struct observed_process {
	pid_t pid;
	struct observed_process *parent;       /* NULL for the first, and for an orphan. */
	ARRAY(struct observed_thread) threads; /* None once it has ended. */
	bool ran;			       /* Between the last two looks. */
	int64_t rss_bytes;
	double recent_cpu_s; /* Fades by half in about half a second. */

	/* Of the program that it runs, and reset by an exec: */
	uint64_t program;
	int64_t looks, next_search;
	struct mappings mappings;
	struct python python;
	struct python_gil gil;
	bool has_gil;
	struct python_modules modules;
	struct unwinder *unwinder; /* NULL until a thread is walked. */
	char *program_name;	   /* These two are kept by functions.c. */
	bool has_symbols;

	struct { /* Kept by growth.c. */
		int64_t counted_bytes, grown_bytes, rise_bytes, step_bytes;
		struct site *site, *charged; /* At the last step: where it was, and who paid. */
	} growth;
	bool listed, mappings_are_fresh;
};

struct observed {				    /* All zeros is empty. */
	ARRAY(struct observed_process *) processes; /* Parents before their children. */
	struct map by_pid;
	struct sites sites;
	bool saw_unknown_python;
};

/* Takes in new processes and drops those that have ended, then looks at every thread. */
void observed_look(struct observed *observed, const struct process_list *tree);
struct observed_process *observed_process(struct observed *observed, pid_t pid) NEVER_NULL;
struct observed_thread *observed_thread(struct observed_process *process, pid_t tid); /* Or NULL. */
/* Reads the mappings again for an unknown address, at most once between looks. May be NULL. */
const struct mapping *observed_mapping(struct observed_process *process, uint64_t address);
void observed_find_wait(struct observed_thread *thread); /* A Python thread has it already. */
/* It waits for work, and the case would be no quicker if it did not. Needs its wait. */
bool observed_is_idle(const struct observed_process *process, const struct observed_thread *thread);
/* It has been in one wait for much longer than most requests take. */
bool observed_is_parked(const struct observed_thread *thread);
void observed_free(struct observed *observed);
