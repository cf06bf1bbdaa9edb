/* Python's repr of a value, as asv and nwb_benchmarks store parameters. */
#pragma once

#include "base/json.h"

/*
 * The same value in JSON, which the caller deletes. Tuples become lists. What is no literal, such
 * as slice(0, 4, None), becomes a string of its own text.
 */
cJSON *python_literal(const char *repr);
