/* What /proc says about processes. Only procfs_list_tree and procfs_command allocate. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

struct procfs_text {
	char text[8192];
};

/* The start of /proc/PID/NAME. If the process is gone: false, and an empty text. */
bool procfs_read(pid_t pid, const char *name, struct procfs_text *out);
/* The number after the first line that starts with `key`, or -1. */
int64_t procfs_number(const char *text, const char *key);
/* A field of /proc/PID/stat by its number in proc(5), from 4 on; or -1. */
int64_t procfs_stat_field(const char *text, int field);
bool procfs_is_ending(pid_t pid); /* It is exiting, a zombie, or gone. */

typedef void procfs_visit_fn(void *user, pid_t id);
void procfs_each_thread(pid_t pid, procfs_visit_fn *visit, void *user);
/* Looks at every process of the machine: slow, but it needs nothing optional of the kernel. */
void procfs_search_children(pid_t parent, procfs_visit_fn *visit, void *user);

struct process {
	pid_t pid, parent;
};

struct process_list {
	struct process *items;
	size_t count, capacity;
};

/* Replaces the list with all that descend from `ancestor`, parents before their children. */
void procfs_list_tree(pid_t ancestor, struct process_list *tree);

char *procfs_command(pid_t pid) NEVER_NULL; /* As a shell line; the caller frees it. */
