/* A comparison on stdout: trouble, what explains each change, the table, then the details. */
#pragma once

#include "insight/comparison/comparison.h"

/* `format` is "table" or "markdown". */
void comparison_print(const struct comparison *comparison, const char *format);
