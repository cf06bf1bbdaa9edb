/*
 * What the measured part of a run read from each data file, and what that cost.
 *
 * A read from the page cache takes little time itself: what a needless chunk costs is its
 * decompression, which happens before the next read. So the pause after a read is put down to
 * decoding it, unless it only refilled a buffer. The program's own work on the data is in that
 * pause too, which makes it an upper bound; it is kept within the slowest decoding and the CPU
 * time.
 *
 * Past their limit, accesses have no rows. Each file's totals then stand in for them, if those
 * reads were in what is measured.
 */
#pragma once

#include "record/extents.h"

struct file_use {
	const struct file *file;
	int64_t reads, bytes, repeated_bytes; /* All zero for a file of code. */
	int64_t largest_repeat_bytes;	      /* The size of the largest read that repeated any. */
	int64_t opening_bytes;		      /* The largest of the first few reads of its start. */
	double reading_s, decoding_s;
	double repeated_s; /* The repeated bytes' part of those two. */
	double pauses_s;   /* From each read to the next access. */
	struct {	   /* The part of the above that has no rows. */
		int64_t reads, bytes;
		double reading_s;
	} later;
	int64_t end; /* Of the furthest read. */
	struct {     /* The reads of just what an earlier write put there. */
		int64_t reads, bytes;
		double seconds; /* In those reads and writes, and the pauses next to them. */
	} read_back;
};

struct file_uses { /* One for each of the ledger's files, so an access's `object` is an index. */
	struct file_use *items;
	size_t count, capacity;
	bool rows_stopped; /* Some of the measured reads have no rows. */
};

/* `accesses` are the measured ones of files, and `extents` their good reads. */
void file_uses_gather(struct file_uses *uses, const struct result *result,
		      const struct access_list *accesses, const struct extents *extents);

size_t folder_length(const char *path); /* Of the part before the last slash; 0 without one. */

/* Until the list's next access starts; 0 for the last. */
double pause_after_s(const struct access_list *list, const struct access *access);

/* Whether parts of the file were changed again and again, by reading them and writing them back. */
static inline bool file_use_is_rewriting(const struct file_use *use)
{
	return use->read_back.reads && use->read_back.bytes >= 2 * use->end;
}
