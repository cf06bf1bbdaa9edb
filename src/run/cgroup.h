/* One run's cgroup, by which the kernel picks out its packets and adds up its CPU time. */
#pragma once

#include "base/error.h"

struct cgroup {
	int parent_fd, fd; /* Both -1 where there are no cgroups. */
	char name[32];
};

int cgroup_create(struct cgroup *cgroup, int parent_fd, struct error *err); /* Accepts -1. */
void cgroup_remove(struct cgroup *cgroup); /* Kills whatever is still in it. */
