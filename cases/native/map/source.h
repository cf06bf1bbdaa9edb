/*
 * Shares out the bytes that a run read among the things that they were.
 *
 * An object is one file or URL, with the run's reads of it. A source is what the user would call
 * a file: an HDF5 file, or a Zarr store of many objects. A format says where in an object each
 * chunk and each stretch of metadata lies, and then settles the object, which adds every byte that
 * was read to exactly one tally.
 */
#pragma once

#include "base/memory.h"
#include "cases/native/array/array.h"

struct interval {
	int64_t start, end; /* The end is exclusive. */
};
typedef ARRAY(struct interval) interval_list;
void intervals_merge(interval_list *intervals); /* Sorts them, and joins those that touch. */

struct tally {
	int64_t requests;		  /* Those that brought any of these bytes. */
	int64_t bytes, distinct_bytes;	  /* With and without repeats. */
	const struct interval *last_read; /* So that no request counts twice. */
};

struct touched_chunk {
	int64_t number; /* In the grid of chunks, in C order. */
	int64_t offset, stored_bytes;
	int64_t bytes, distinct_bytes;
};

struct mapped_dataset {
	char *name;
	char *type, *codecs; /* The codecs are NULL if its items are stored as they are. */
	struct array array;  /* Its items have 0 bytes if their size varies. */
	bool is_chunked;     /* Otherwise it is one chunk, of which any part can be read. */
	struct shape shards; /* Of rank 0 if it has none. */
	struct tally tally;
	ARRAY(struct touched_chunk) touched;
	int64_t absent_chunks; /* Asked for, but never written. */
};

struct mapped_source {
	char *name;
	const char *format; /* NULL if it is none that is known. */
	char *note;	    /* Why some of its bytes are unidentified. */
	ARRAY(struct mapped_dataset *) datasets;
	struct tally total, metadata, unidentified;
};
typedef ARRAY(struct mapped_source *) source_list;

struct part {
	struct interval interval;
	struct mapped_dataset *dataset; /* NULL for metadata. */
	int64_t number, bytes;
};

struct mapped_object {
	const char *name;     /* For the user. */
	const char *location; /* Where to read it now; NULL if that cannot be done, */
	const char *obstacle; /* for this reason. */
	int64_t bytes;	      /* Its size when the run read it; or -1. */
	bool is_absent;	      /* The run was told that there is no such object. */
	bool is_mirrored;     /* Little more than what the run read can be had. */
	bool is_settled;
	interval_list reads, covered; /* `covered` is `reads`, merged. */
	ARRAY(struct part) parts;
};
typedef ARRAY(struct mapped_object) object_list;
void object_free(struct mapped_object *object);

/* How many bytes of the interval the run read, at least once. */
int64_t object_covered_bytes(const struct mapped_object *object, struct interval interval);

/* Where parts overlap, chunks win over metadata. A part that the run did not read is dropped. */
void object_add_chunk(struct mapped_object *object, struct interval interval,
		      struct mapped_dataset *dataset, const int64_t *index);
void object_add_metadata(struct mapped_object *object, struct interval interval);
/* What lies in no part goes to `rest`, which is the source's `metadata` or `unidentified`. */
void object_settle(struct mapped_object *object, struct mapped_source *source, struct tally *rest);

struct mapped_source *source_add(source_list *sources, const char *name, const char *format);
struct mapped_dataset *source_add_dataset(struct mapped_source *source, const char *name);
void source_note(struct mapped_source *source, const char *note); /* It keeps the first. */
void sources_free(source_list *sources);

struct shape dataset_grid(const struct mapped_dataset *dataset);
