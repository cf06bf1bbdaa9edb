/* Sends what a command prints to the file that -o names, which changes only if all goes well. */
#pragma once

#include "db/db.h"

typedef int print_fn(void *user, struct error *err); /* To stdout. Returns 0 or -1. */

/* "-" is stdout itself. A database is never replaced. */
int output_file_write(const char *path, const struct db *db, print_fn *print, void *user,
		      struct error *err);
