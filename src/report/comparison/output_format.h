/* The ways to put a comparison's parts on stdout. Each keeps users' text from being obeyed. */
#pragma once

#include "base/strlist.h"
#include "report/table.h"

struct output_format {
	const char *name;
	/* One of a list of remarks. `lead`, which may be NULL, is stressed. */
	void (*remark)(enum tone tone, const char *lead, const char *text);
	void (*table)(struct table *table);
	void (*lines)(const struct strlist *lines); /* Under a remark, as they are. */
};

const struct output_format *output_format_named(const char *name);
