/* The options of track and time that stand for keys of a suite's `origin`. */
#pragma once

#include "suite/plan.h"

struct origin_options {
	const char *mirror;
	bool offline;
	struct strlist latency_ms, bandwidth_mbit;
};

/* Adds them to the plan's options. One that was given several times becomes a parameter. */
int origin_options_apply(const struct origin_options *options, struct plan_options *plan,
			 struct error *err);
void origin_options_free(struct origin_options *options);
