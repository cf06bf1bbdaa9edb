/* Finds netbench's own files, from the build tree or an install prefix, even one that moved. */
#pragma once

#include "base/memory.h"

/* The caller frees each path. It is absolute, and may name a file that was not built. */
char *install_self_path(void) NEVER_NULL;
char *install_helpers_path(void) NEVER_NULL;		/* The folder of the next. */
char *install_helper_path(const char *name) NEVER_NULL; /* netbench-serve, the key-log shim */
char *install_cases_path(void) NEVER_NULL;		/* Built-in suites, and python/. */

/* The file of certificates that this system trusts, or NULL. A library may be built for another. */
const char *install_system_certificates(void);
