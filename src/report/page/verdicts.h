/* What `compare` says of a report's two selectors, ready for comparison.js to show. */
#pragma once

#include "base/buffer.h"
#include "report/scope.h"

/* Adds `comparison` to the open object, if there are two selectors and they share a case. */
int verdicts_emit(struct buffer *out, const struct scope *scope, struct error *err);
