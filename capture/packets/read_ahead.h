/* Reads a file or a pipe on a second thread, while the caller parses what came before. */
#pragma once

#include <sys/types.h>

#include "capture/parse/cursor.h"

struct read_ahead;
struct read_ahead *read_ahead_start(int fd);	 /* NULL: failed, with errno set. */
void read_ahead_stop(struct read_ahead **ahead); /* Accepts a pointer to NULL. */
#define scoped_read_ahead __attribute__((cleanup(read_ahead_stop)))

/*
 * `in` holds what the caller has left of the last call's bytes, or nothing; it then holds those and
 * the next. Returns as read(2) does. After 0 or -1, only stop is allowed.
 */
ssize_t read_ahead_extend(struct read_ahead *ahead, struct cursor *in);
