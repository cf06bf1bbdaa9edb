/* Whole files and folders. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

void close_descriptor(int *fd); /* Accepts -1, leaves -1, and keeps errno. */
void close_stream(FILE **stream);
#define scoped_fd __attribute__((cleanup(close_descriptor)))
#define scoped_stream __attribute__((cleanup(close_stream)))

/* These return 0, or -1 with errno set; EFBIG past `most_bytes`. `dir_fd` may be AT_FDCWD. */
int read_all(int fd, size_t most_bytes, struct buffer *out);
int write_all(int fd, const void *bytes, size_t length);
int read_file_at(int dir_fd, const char *path, size_t most_bytes, struct buffer *out);
int write_text_at(int dir_fd, const char *path, const char *text); /* To a file that exists. */
int make_folders(const char *path, mode_t mode);		   /* Like mkdir -p. */
/* Like rm -rf, also through folders without write permission; follows no link. */
int remove_tree(const char *path);

const char *temporary_folder(void); /* $TMPDIR, or /tmp. */

bool is_same_file(const char *path, const char *other_path); /* False if either is missing. */

/* Appends a file that the user named; the error is bad input. */
int read_user_file(const char *path, size_t most_bytes, struct buffer *out, struct error *err);

/* Where a shell would find `name` along `search_path`; NULL if nowhere. The caller frees it. */
char *find_program(const char *name, const char *search_path);
