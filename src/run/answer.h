/* Tells the case the figures of a block of its own code, while it is still running. */
#pragma once

#include "run/marks.h"
#include "run/sampler.h"

/* The case makes a FIFO for each answer in a folder, whose path is the marks' with this added. */
#define ANSWERS_SUFFIX ".answers"

/* It never waits for the case, and does nothing if that FIFO is missing. */
void answer_question(const struct live_run *live, struct samplers *samplers,
		     const struct question *question);
