/*
 * One netbench's cgroups, beneath the one that it was started in, so that the limits of a login
 * session, a job or a container still hold:
 *
 *   netbench-N/         root's, and locked for as long as its keeper lives
 *   netbench-N/worker   the worker and the origin
 *   netbench-N/runs     the user's: the worker makes one in it for each run
 */
#pragma once

#include <sys/types.h>

struct cgroup {
	int parent_fd, fd; /* Both -1 if there is none. */
	char name[32];
};

/* Also removes those of dead keepers. Returns 0, or -1 with errno set. */
int cgroup_create(struct cgroup *cgroup, uid_t uid, gid_t gid);
/* Moves the caller into `worker`. Returns a descriptor of `runs`, or -1 with errno set. */
int cgroup_enter(const struct cgroup *cgroup);
/* Kills all that is in it, and removes it. Accepts one that was not made. */
void cgroup_remove(const struct cgroup *cgroup);
void cgroup_close(struct cgroup *cgroup);
