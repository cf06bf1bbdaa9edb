/* The versions of Python and of the packages that it has imported, read from sys.modules. */
#pragma once

#include "process/python.h"

struct python_modules { /* What has been seen of one process; all zeros is nothing. */
	uint64_t dict, stamp;
	struct map seen;  /* An entry of sys.modules gives what was found at the last look. */
	struct map names; /* The address of an attribute's name gives its text. */
};

/*
 * `name` is a top-level module or "python". `version` is its __version__, and NULL while it has
 * none. `file` is its __file__, and NULL for Python itself.
 */
typedef void python_module_fn(void *user, const char *name, const char *version, const char *file);

/* Reports modules outside the standard library. Cheap if nothing was imported since last time. */
void python_modules_scan(struct python_modules *modules, const struct python *python,
			 python_module_fn *on_module, void *user);
void python_modules_free(struct python_modules *modules); /* Leaves all zeros. */
