/* One run's cgroup, by which the kernel picks out its packets and adds up its CPU time. */
#pragma once

#include "base/error.h"

struct run_cgroup {
	int parent_fd, fd; /* Both -1 where there are no cgroups. */
	char name[32];
};

int run_cgroup_create(struct run_cgroup *cgroup, int parent_fd,
		      struct error *err);	   /* Accepts -1. */
void run_cgroup_remove(struct run_cgroup *cgroup); /* Kills whatever is still in it. */
