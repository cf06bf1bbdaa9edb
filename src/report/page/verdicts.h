/* What `compare` says of a report's two selectors, ready for comparison.js to show. */
#pragma once

#include "base/buffer.h"
#include "report/scope.h"

/* With two selectors, adds `comparison` to the open object, or `not_compared` to say why not. */
int verdicts_emit(struct buffer *out, const struct scope *scope, struct error *err);
