/* The formats that `netbench read` knows, and how it tells them apart. */
#pragma once

#include "cases/native/read/reading.h"

#define FORMAT_ABSENT 1

struct format {
	const char *name;
	const char *suffixes; /* Names that give it away, as ".h5 .nwb"; or NULL. */
	const char *package;  /* What to install, if it was not built and so has no `read`. */
	bool takes_many;      /* Several locations may be given. */
	/* A folder format is tried by calling `read`, which may then return FORMAT_ABSENT. */
	bool is_folder;
	/* For a single file: whether it starts like one of these. It gets up to HEAD_BYTES. */
	bool (*claims)(const uint8_t *head, size_t head_bytes);
	/*
	 * Does the whole read, starting in phase `open`. Most end in reading_measure_chunks or
	 * reading_measure; one that does not marks its own phases. Returns 0, or -1 with err set,
	 * which is also set with FORMAT_ABSENT.
	 */
	int (*read)(struct reading *reading, struct error *err);
};

extern const struct format *const formats[]; /* Tried in this order; ends in NULL. */
extern const struct format format_hdf5;

const struct format *format_by_suffix(const char *location); /* Or NULL. */

/* Picks the format by --format, by suffix or by looking, and reads. */
int format_detect_and_read(struct reading *reading, struct error *err);
