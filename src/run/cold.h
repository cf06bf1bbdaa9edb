/* Drops files from the page cache, which takes no privilege. */
#pragma once

/* A file, or all within a folder. Returns 0, or -1 with errno set. */
int cold_drop(const char *path);
