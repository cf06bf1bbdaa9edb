/* All that runs as root. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/strlist.h"

enum packets_wanted { PACKETS_NOT_WANTED, PACKETS_IF_ALLOWED, PACKETS_REQUIRED };

struct keeper_request {
	enum packets_wanted packets;
	const char *interface;
	bool has_filter; /* The user gave an expression. */
	bool headers_only;
};

/* What the worker keeps of root's powers. */
struct keeper_grant {
	int runs_cgroup_fd; /* A cgroup v2 folder in which to make one for each run, or -1. */
	struct pcap *pcap;  /* NULL if packets are not wanted, or not allowed. */
	int flow_map_fd;    /* -1 where the kernel refused to pick packets by cgroup. */
};

/*
 * As root, forks: the parent stays behind as the keeper, cleans up after the child's death and
 * exits with its status. Only the child, the worker, returns: as the user who typed sudo, with
 * that user's environment. Without root it grants nothing, and fails if packets are required.
 */
int keeper_start(const struct keeper_request *request, struct keeper_grant *grant,
		 struct error *err);
void keeper_release(struct keeper_grant *grant);
/* For a worker that will not use its capture after all: gives up all but the cgroup. */
void keeper_release_capture(struct keeper_grant *grant);

/* For commands that need no keeper: under sudo, becomes the user who typed it. */
int keeper_drop_privilege(struct error *err);

/*
 * For what must be known before keeper_start, but lies in the user's files. Under sudo `ask` runs
 * in a child that has become the user. Trust its words no more than the command line's.
 */
typedef void keeper_question(const void *context, struct strlist *words);
int keeper_ask_as_user(keeper_question *ask, const void *context, struct strlist *words,
		       struct error *err);
