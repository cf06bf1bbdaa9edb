/*
 * Tells code from data by its path. Code is what interpreters, libraries and the system read for
 * themselves. In doubt a file is data, so that none of the user's own goes uncounted.
 */
#pragma once

#include "base/strlist.h"

struct code_paths { /* Set the first two, as in struct probe_options, and leave the rest zero. */
	const char *own_folder, *scratch_folder;
	struct strlist prefixes; /* Of installations beside the system's. */
};

/* The case runs this program, and so may use the installation that it belongs to. */
void code_paths_add_program(struct code_paths *paths, const char *program);
bool code_paths_has(const struct code_paths *paths, const char *tidy_path);
void code_paths_free(struct code_paths *paths);

/* Whether a shell with this PATH may have been looking for a command there. */
bool is_on_search_path(const char *tidy_path, const char *search_path);

/* Removes "//", "." and "..", in place and without asking the file system. */
void path_tidy(char *path);
