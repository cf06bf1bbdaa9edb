/* What a program's file tells about whether the probe can see it work. */
#pragma once

enum program_kind {
	PROGRAM_ORDINARY, /* Or its file cannot be read. */
	PROGRAM_STATIC,
	PROGRAM_GO, /* Even if the probe is loaded, Go makes its own system calls. */
	PROGRAM_PRIVILEGED,
};

/* A script is of its interpreter's kind. */
enum program_kind program_kind_of(const char *path);
