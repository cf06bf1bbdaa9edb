/* What a stream can show, and the one line of progress on stderr. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/error.h"

#define PAGE_COLUMNS 100

bool terminal_is_live(FILE *stream);	/* A terminal that can redraw a line. */
bool terminal_has_colour(FILE *stream); /* The same, and NO_COLOR is not set. */
/* What COLUMNS or else the terminal says; 0 for a pipe or a file, whose lines have no limit. */
size_t terminal_stated_columns(FILE *stream);
size_t terminal_columns(FILE *stream); /* The same, with PAGE_COLUMNS instead of 0. */

/* These draw only when stderr is a terminal, and at most ten times a second. */
void progress_line(const char *format, ...) PRINTF_LIKE(1);
void progress_bar(const char *what, double done_bytes, double total_bytes); /* Total 0: unknown. */
void progress_clear(void);
