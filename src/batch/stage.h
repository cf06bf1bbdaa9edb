/* What a run needs around it: a private folder, the capture, its data and its origin. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "run/runner.h"
#include "suite/plan.h"

struct stage { /* Start from zeros; close it even after an error. */
	struct workspace workspace;
	struct runner_options runner;
	struct map answers;	/* What each helper command printed, so that each runs once. */
	bool blind_to_loopback; /* The capture is on another interface. */
	bool is_narrowed;	/* By that, or by the user's filter. */
	pid_t origin_pid;
	FILE *origin_output;
	char *origin_url;
};

/* `capture` is NULL to measure without one. */
int stage_open(struct stage *stage, const struct runner_options *runner,
	       const struct live_options *capture, struct error *err);
void stage_close(struct stage *stage);
#define scoped_stage __attribute__((cleanup(stage_close)))

/* Finds what would make the plan's runs impossible, before any of them starts. */
int stage_check(struct stage *stage, const struct plan *plan, struct error *err);

/*
 * Makes the variant's data, starts its origin, and gives its settings with every place filled in.
 * The caller frees them even after an error. They may say to skip the run.
 */
int stage_prepare(struct stage *stage, const struct plan *plan, const struct variant *variant,
		  struct settings *settings, struct error *err);
/* Runs the settings' checksum command, if there is one, and expects what it prints. */
int stage_expect_checksum(struct stage *stage, struct settings *settings, struct error *err);
/* Fills what a result says of its command and its origin. */
void stage_describe(const struct stage *stage, const struct settings *settings,
		    struct result *result);
void stage_stop_origin(struct stage *stage);

/* The folder that these settings serve, made if need be. It lives as long as both. NULL: failed. */
const char *stage_data_folder(struct stage *stage, const struct settings *settings,
			      struct error *err);
