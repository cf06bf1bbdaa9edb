/* A stored run again, under a tool, with the terminal. Nothing is measured or stored. */
#pragma once

#include "batch/testbed.h"

struct debug_tool {
	const char *name; /* gdb, pdb or valgrind */
	const struct strlist *arguments;
	bool follows_children;
};

/* Returns the tool's exit code, or -1. */
int debug_run(struct testbed *testbed, const struct plan *plan, const struct variant *variant,
	      struct debug_tool tool, struct error *err);
/* Appends the lines of a shell script that does the same. */
int debug_script(struct testbed *testbed, const struct plan *plan, const struct variant *variant,
		 const struct result *result, struct debug_tool tool, struct strlist *lines,
		 struct error *err);
