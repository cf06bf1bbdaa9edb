/* What a run needs around it: a private folder, the capture, its data and its origin. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "capture/live/live.h"
#include "run/runner.h"
#include "suite/plan.h"

struct testbed { /* Start from zeros; close it even after an error. */
	struct workspace workspace;
	struct runner_options runner;
	struct map answers;	/* What each helper command printed, so that each runs once. */
	bool blind_to_loopback; /* The capture is on another interface. */
	bool is_narrowed;	/* By that, or by the user's filter. */
	pid_t origin_pid;
	FILE *origin_output;
	char *origin_url;
};

struct capture_options {
	/* Without its `pcap` the probe gives the requests, and only `keylog_paths` matters. */
	struct live_options packets;
	bool no_files;
};

/* `capture` is NULL to measure without one. */
int testbed_open(struct testbed *testbed, const struct runner_options *runner,
		 const struct capture_options *capture, struct error *err);
void testbed_close(struct testbed *testbed);
#define scoped_testbed __attribute__((cleanup(testbed_close)))

/* Finds what would make the plan's runs impossible, before any of them starts. */
int testbed_check(struct testbed *testbed, const struct plan *plan, struct error *err);

/*
 * Makes the variant's data, starts its origin, and gives its settings with every place filled in.
 * The caller frees them even after an error. They may say to skip the run.
 */
int testbed_prepare(struct testbed *testbed, const struct plan *plan, const struct variant *variant,
		    struct case_settings *settings, struct error *err);
/*
 * Runs the settings' checksum command, if there is one, and expects what it prints. If a server
 * refuses that command, nothing is expected, and the result says so.
 */
int testbed_expect_checksum(struct testbed *testbed, struct case_settings *settings,
			    struct result *result, struct error *err);
/* Fills what a result says of its command and its origin. */
void testbed_describe(const struct testbed *testbed, const struct case_settings *settings,
		      struct result *result);
/* After a run, ends its mirror, if it has one, and adds what that has to tell to the result. */
void testbed_finish_mirror(struct testbed *testbed, const struct case_settings *settings,
			   struct result *result);
void testbed_stop_origin(struct testbed *testbed);

/* The folder that these settings serve, made if need be. It lives as long as both. NULL: failed. */
const char *testbed_data_folder(struct testbed *testbed, const struct case_settings *settings,
				struct error *err);
