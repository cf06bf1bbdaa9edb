/* The CPU time of a process tree, and its division among the phases. */
#pragma once

#include "run/job.h"

struct cpu_time {
	double user_s, system_s;
};

struct cpu_meter {
	int stat_fd; /* The cgroup's cpu.stat; -1 adds up the processes instead. */
	struct cpu_time before_exec, latest;
	double latest_s;
	ARRAY(struct cpu_time) at_span; /* Used by the start of each of the result's spans. */
};

void cpu_meter_open(struct cpu_meter *meter, int cgroup_fd); /* Just before exec. */
void cpu_meter_close(struct cpu_meter *meter);

/* Call it as soon as the result has new spans, and at the end of the run. */
void cpu_meter_read(struct cpu_meter *meter, struct job *job, const struct result *result,
		    double now_s);
/* Sets each phase's wall, user and system time, given the result's total_s. */
void cpu_meter_fill_phases(struct cpu_meter *meter, struct result *result);
