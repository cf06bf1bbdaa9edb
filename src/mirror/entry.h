/*
 * One file of a mirror: a head, and then records that are only ever appended. docs/mirror.md gives
 * the format. The file is untrusted, and may end anywhere: what follows its last whole record is
 * ignored.
 */
#pragma once

#include "base/buffer.h"
#include "mirror/head.h"

#define ENTRY_HEAD_MOST_BYTES 65536
#define ENTRY_MOST_BYTES (INT64_C(1) << 60)

struct extent {
	int64_t offset, length; /* In the object. */
	int64_t file_offset;
};

struct entry {	    /* All zeros is empty. */
	int64_t id; /* Tells this file from others that have had its name. */
	struct head head;
	ARRAY(struct extent) extents;	/* In order, and without overlaps. */
	ARRAY(struct extent) abandoned; /* What clients asked for, and left before its end. */
	int64_t sound_bytes;		/* How much of the file has been read and found whole. */
};

/*
 * Reads the file, or only what has been appended if `entry` came from the same one. False, with
 * the entry empty, if it has no sound head.
 */
bool entry_load(struct entry *entry, int fd);
void entry_free(struct entry *entry);

/*
 * The stretch from `offset` that is all in one place, up to `end` at most. If the entry lacks it,
 * its file_offset is -1.
 */
struct extent entry_locate(const struct entry *entry, int64_t offset, int64_t end);
/* The first offset that it lacks from `offset` on, or `end`. */
int64_t entry_held_until(const struct entry *entry, int64_t offset, int64_t end);

void entry_format_head(struct buffer *out, const struct head *head, const char *url);
enum entry_record { RECORD_BYTES, RECORD_ABANDONED };
void entry_format_record(struct buffer *out, enum entry_record kind, int64_t offset,
			 int64_t length);
