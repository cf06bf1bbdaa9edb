/*
 * Which of the values given with --param go to which case. Among named values --param selects: a
 * case that lacks a value does without it, if some other chosen case has it.
 */
#pragma once

#include "suite/suite.h"

/* Those of `overrides` that some chosen case has, in the same form. The caller frees it. */
cJSON *choice_offered(const struct suite_list *suites, const cJSON *overrides);
/* The case's share of `overrides`, which the caller frees; NULL if it is to be left out. */
cJSON *choice_for_case(const struct suite *suite, const cJSON *node, const cJSON *overrides,
		       const cJSON *offered);
