/* The facts that explain a difference between machines. */
#pragma once

#include "record/batch.h"

/* Starts a batch of this kind, here and now. `label` may be NULL. */
void machine_start_batch(struct batch *batch, const char *kind, const char *label);
