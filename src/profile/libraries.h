/* CPU time by library. */
#pragma once

#include "profile/observed.h"
#include "record/profile_report.h"

struct libraries {	    /* All zeros is empty. */
	struct map by_name; /* A library gives its struct tally of seconds. */
	struct map files;   /* A mapped file's path gives its library and symbols. */
	struct tally samples, sampled_s, kernel_ticks;
};

/* One sample, which stands for `cpu_s` of user time at that address. */
void libraries_charge(struct libraries *libraries, struct observed_process *process,
		      uint64_t address, double time_s, double cpu_s);

/* Rows that add up to the CPU time in `figures`, which the kernel has counted. */
void libraries_report(const struct libraries *libraries, const struct figures *figures,
		      double startup_s, struct profile_report *report);
void libraries_free(struct libraries *libraries);
