/* Why a command failed, in one line, from how it ended and what it last wrote. */
#pragma once

#include "run/guard.h"

/* "exit code 1: ValueError: no such chunk"; NULL after exit code 0. The caller frees it. */
char *explain_exit(const struct guard_report *report, const char *program, const char *stdout_tail,
		   const char *stderr_tail);

/* Whether it complained as programs do that cannot work under a tracer. */
bool explain_blames_tracing(const char *stderr_tail);
