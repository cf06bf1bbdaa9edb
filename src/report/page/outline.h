/* What the page holds of every run, case and batch; data.js reads it. */
#pragma once

#include "base/buffer.h"
#include "report/scope.h"

#define MOST_EARLIER_BATCHES 50

/* Adds `shared`, `groups`, `runs` and `batches` to the open object. */
int outline_emit(struct buffer *out, const struct scope *scope, struct error *err);
