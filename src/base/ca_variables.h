/* The environment variables in which HTTPS clients look for a file of certificate authorities. */
#pragma once

#include <stdbool.h>

struct ca_variable {
	const char *name;
	const char *fallback; /* What its clients read otherwise; that comes in a later row. */
	bool is_only_trust;   /* With it set, they no longer find the system's authorities. */
};

extern const struct ca_variable ca_variables[]; /* Ends with a row that has no name. */
