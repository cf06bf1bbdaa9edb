/* Whose code a Python file is, by its path. */
#pragma once

#include <stdbool.h>

/* The path from site-packages or dist-packages on, as "zarr/core.py"; NULL outside them. */
const char *python_file_in_packages(const char *path);
/* The path within the standard library, as "json/decoder.py"; NULL outside it. */
const char *python_file_in_standard_library(const char *path);
/* Whether it is in the standard library, or one of its modules that the interpreter has frozen. */
bool python_file_is_standard(const char *path);
/* Whether it is a file of the user's own: none of those, nor the launcher of an installed tool. */
bool python_file_is_users(const char *path);
