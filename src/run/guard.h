/*
 * The guard is a small process between netbench and a command. It adopts the command's orphans, so
 * the whole tree is always its descendants, with or without root. When netbench hangs up on it or
 * dies, it kills them all.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct guard_order {
	const char *program;
	char *const *arguments, *const *environment;
	int stdout_fd, stderr_fd;
	int cgroup_fd; /* -1 for none. The guard itself lives in it too. */
};

struct guard_report {
	pid_t command_pid;
	int64_t exec_ns, exit_ns; /* 0 until then. */
	int exec_errno;
	int wait_status;
	bool tree_is_gone;
	/* Of the processes that it has reaped, and those that they had. */
	double user_s, system_s;
	int64_t disk_bytes;
	int64_t rchar, wchar;	   /* Bytes moved by read, write and their like; -1 if not known. */
	int64_t largest_rss_bytes; /* 0 unless it is more than netbench's own, which exec hands on.
				    */
};

struct guard {
	pid_t pid;
	int socket_fd; /* Readable when there is a new report. */
	struct guard_report report;
	bool lost; /* Somebody killed it. */
};

/* On return the command's process exists, can be traced, and waits for guard_release. */
int guard_start(struct guard *guard, const struct guard_order *order, struct error *err);
void guard_release(struct guard *guard);
void guard_read(struct guard *guard);	   /* Never blocks. */
void guard_kill_tree(struct guard *guard); /* Reports go on until the tree is gone. */
void guard_close(struct guard *guard);	   /* Ends the guard alone. Accepts all zeros. */
