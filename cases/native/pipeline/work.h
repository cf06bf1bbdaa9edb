/*
 * The pipeline's units of work. A *job* is one chunk of the format. It is cut into *pieces*, which
 * threads decode independently: the chunk itself, a shard's inner chunks, or slabs of a chunk that
 * is not compressed. A *fetch* is a run of pieces that one request brings. From a file, each thread
 * reads the piece that it is about to decode instead.
 */
#pragma once

#include "cases/native/pipeline/pipeline.h"

struct task { /* What every thread may read. */
	const struct chunked_array *source;
	const struct selection *selection;
	struct store *store;
	uint8_t *result;
};

struct piece {
	int64_t number; /* In the job's grid of pieces. */
	int64_t offset; /* In the object. */
	int64_t length; /* Or PIECE_MISSING; for a whole object, STORE_TO_END. */
};
#define PIECE_MISSING INT64_C(-2)

struct job {
	int64_t origin[MAX_RANK];
	struct chunk_place place;
	struct shape piece_shape;
	bool is_remote;
	bool is_raw; /* Its pieces are just the stretches that hold selected items. */
	ARRAY(struct piece) pieces;
	size_t fetches_left;
};

struct fetch {
	struct fetch *next;
	struct job *job;
	enum { FETCH_PIECES, FETCH_INDEX, FETCH_SHARD } kind; /* The last two must be planned. */
	struct store_range range;			      /* Its location is NULL for no I/O. */
	size_t next_piece, end_piece, pieces_left;
	struct store_request *request; /* While a remote one holds a place in flight. */
};

struct fetch_queue { /* All zeros is empty. */
	struct fetch *first, *last;
};
void fetch_queue_push(struct fetch_queue *queue, struct fetch *fetch);
struct fetch *fetch_queue_pop(struct fetch_queue *queue); /* NULL if it is empty. */

/* plan.c. The first fetch of a chunk that has been located. */
struct fetch *plan_job(const struct task *task, struct job *job) NEVER_NULL;
/*
 * Reads the shard's index from `answer`. A FETCH_SHARD becomes the fetch of all its pieces; for a
 * FETCH_INDEX they are added to `more`.
 */
int plan_shard(const struct task *task, struct fetch *fetch, const struct store_request *answer,
	       struct fetch_queue *more, struct error *err);
void piece_origin(const struct task *task, const struct job *job, int64_t number, int64_t *origin);

/* deliver.c */
struct worker { /* A thread's own. */
	struct codec_workspace workspace;
	struct store_request file;
	struct pages swapped;
	uint64_t sum;
};
int deliver_piece(const struct task *task, struct worker *worker, const struct fetch *fetch,
		  const struct piece *piece, struct error *err);
