/* Makes HTTP clients trust the origin's private authority, besides those they trust already. */
#pragma once

#include "base/strlist.h"
#include "run/workspace.h"

/*
 * Sets each client's variable, and writes the files that they name into the workspace. Returns the
 * option that Java needs, which the caller frees, or NULL.
 */
char *trust_authority(const char *ca_file, const struct workspace *workspace,
		      struct strlist *environment);
