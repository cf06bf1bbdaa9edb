/*
 * The threads and queues. The caller's thread locates chunks as places in flight come free. Remote
 * fetches wait for a request, go to the store, and come back ready; all others are ready at once.
 * Workers take one piece at a time from the oldest ready fetch, so they share even a single shard.
 */
#include <errno.h>
#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/cores.h"
#include "cases/native/array/chunking.h"
#include "cases/native/pipeline/work.h"

/* By default, requests for about this much are in flight, within these bounds. */
#define FLIGHT_BYTES (128 << 20)
#define LEAST_REQUESTS 8
#define MOST_REQUESTS 64
/* Twice as many of these are needed to cover the latency. */
#define SMALL_CHUNK_BYTES (128 << 10)

struct slot { /* A place in flight; its memory is reused. */
	struct store_request request;
	struct pipeline *pipeline;
};

struct pipeline {
	struct task task;
	int64_t threads;

	pthread_mutex_t lock; /* For all that follows. */
	pthread_cond_t has_work, has_room;
	struct fetch_queue waiting, ready;
	ARRAY(struct store_request *) free_requests;
	int64_t jobs, concurrency, requests, most_requests;
	bool may_widen;	     /* See on_first_bytes. */
	bool is_provisional; /* The limits rest on an answer from before this read. */
	int answering;	     /* Calls of on_answer, which may outlast the last job. */
	bool failed, closing;
	struct error err;
	uint64_t sum;
};

int64_t pipeline_default_threads(void)
{
	return MIN(cores_usable(), MAX_THREADS);
}

static void fail(struct pipeline *pipeline, const struct error *err)
{
	if (pipeline->failed)
		return;
	pipeline->failed = true;
	pipeline->err = *err;
	store_cancel(pipeline->task.store);
}

static void make_ready(struct pipeline *pipeline, struct fetch *fetch)
{
	fetch_queue_push(&pipeline->ready, fetch);
	if (fetch->pieces_left > 1)
		pthread_cond_broadcast(&pipeline->has_work);
	else
		pthread_cond_signal(&pipeline->has_work);
}

static int64_t default_requests(const struct array *array, int64_t threads)
{
	int64_t chunk_bytes = shape_bytes(&array->chunks, array->dtype.bytes);
	int64_t most = chunk_bytes < SMALL_CHUNK_BYTES ? 2 * MOST_REQUESTS : MOST_REQUESTS;
	return MAX(MIN(FLIGHT_BYTES / chunk_bytes, most), MAX(LEAST_REQUESTS, 2 * threads));
}

/* Spare places keep the link busy while chunks wait to be decoded. */
static int64_t with_spare_places(int64_t requests)
{
	return requests + requests / 2;
}

/* From a server nearby, or for a small slice, more connections cost more than they save. */
static void raise_default_limits(struct pipeline *pipeline)
{
	const struct chunked_array *source = pipeline->task.source;
	const struct array *array = &source->array;
	const struct shape *unit = source->shards ? &source->shards->inner : &array->chunks;
	int64_t requests = default_requests(array, pipeline->threads);
	int64_t useful = store_useful_connections(
		pipeline->task.store,
		chunking_cost(pipeline->task.selection, &array->shape, unit).chunks,
		shape_bytes(unit, array->dtype.bytes));
	pipeline->may_widen =
		useful > requests &&
		shape_bytes(&array->chunks, array->dtype.bytes) <= FLIGHT_BYTES / 2 / requests;
	requests = MIN(requests, MAX(useful, MAX(LEAST_REQUESTS, 2 * pipeline->threads)));
	pipeline->most_requests = MAX(pipeline->most_requests, requests);
	pipeline->concurrency = MAX(pipeline->concurrency, with_spare_places(requests));
}

static void start_waiting(struct pipeline *pipeline);

static void on_answer(struct store_request *request)
{
	struct pipeline *pipeline = ((struct slot *)request)->pipeline;
	pthread_mutex_lock(&pipeline->lock);
	if (request->failed)
		fail(pipeline, &request->err);
	if (pipeline->is_provisional)
		raise_default_limits(pipeline);
	pipeline->is_provisional = false;
	make_ready(pipeline, request->user);
	pipeline->requests--;
	pipeline->answering++;
	start_waiting(pipeline);
	if (--pipeline->answering == 0 && !pipeline->jobs)
		pthread_cond_signal(&pipeline->has_room);
	pthread_mutex_unlock(&pipeline->lock);
}

/*
 * Requests that start together and share a link end together, and leave it idle for a round trip.
 * Where they are too small to make that rare, a second wave follows the first one's first bytes.
 */
static void on_first_bytes(struct store_request *request)
{
	struct pipeline *pipeline = ((struct slot *)request)->pipeline;
	pthread_mutex_lock(&pipeline->lock);
	if (pipeline->most_requests < pipeline->concurrency) {
		pipeline->most_requests++;
		start_waiting(pipeline);
	}
	pthread_mutex_unlock(&pipeline->lock);
}

/* Lets go of the lock around each submission, which may answer at once. */
static void start_waiting(struct pipeline *pipeline)
{
	while (pipeline->waiting.first && pipeline->free_requests.count &&
	       pipeline->requests < pipeline->most_requests) {
		struct fetch *fetch = fetch_queue_pop(&pipeline->waiting);
		if (pipeline->failed) {
			make_ready(pipeline, fetch);
			continue;
		}
		struct store_request *request = fetch->request =
			pipeline->free_requests.items[--pipeline->free_requests.count];
		request->range = fetch->range;
		request->done = on_answer;
		request->began = pipeline->may_widen ? on_first_bytes : NULL;
		request->user = fetch;
		pipeline->requests++;
		pthread_mutex_unlock(&pipeline->lock);
		store_submit(pipeline->task.store, request);
		pthread_mutex_lock(&pipeline->lock);
	}
}

static void add_fetch(struct pipeline *pipeline, struct fetch *fetch)
{
	fetch->job->fetches_left++;
	if (fetch->job->is_remote && fetch->range.location)
		fetch_queue_push(&pipeline->waiting, fetch);
	else
		make_ready(pipeline, fetch);
}

static void free_job(struct job *job)
{
	chunk_place_free(&job->place);
	array_free(&job->pieces);
	free(job);
}

static void retire_fetch(struct pipeline *pipeline, struct fetch *fetch)
{
	if (fetch->request)
		*array_push(&pipeline->free_requests) = fetch->request;
	if (--fetch->job->fetches_left == 0) {
		free_job(fetch->job);
		pipeline->jobs--;
		pthread_cond_signal(&pipeline->has_room);
	}
	free(fetch);
	start_waiting(pipeline);
}

/* These two are entered and left with the lock, and work without it. */
static void work_on_index(struct pipeline *pipeline, struct worker *worker)
{
	struct fetch *fetch = fetch_queue_pop(&pipeline->ready);
	struct store_request *answer = fetch->request ? fetch->request : &worker->file;
	struct fetch_queue more = { 0 };
	struct error err;
	if (!pipeline->failed) {
		pthread_mutex_unlock(&pipeline->lock);
		bool planned = (fetch->request || store_read(pipeline->task.store, fetch->range,
							     answer, &err) == 0) &&
			       plan_shard(&pipeline->task, fetch, answer, &more, &err) == 0;
		pthread_mutex_lock(&pipeline->lock);
		if (!planned)
			fail(pipeline, &err);
	}
	while (more.first)
		add_fetch(pipeline, fetch_queue_pop(&more));
	if (fetch->kind == FETCH_PIECES)
		make_ready(pipeline, fetch);
	else
		retire_fetch(pipeline, fetch);
}

static void work_on_piece(struct pipeline *pipeline, struct worker *worker)
{
	struct fetch *fetch = pipeline->ready.first;
	const struct piece *piece = &fetch->job->pieces.items[fetch->next_piece++];
	struct error err;
	if (fetch->next_piece == fetch->end_piece)
		fetch_queue_pop(&pipeline->ready);
	if (!pipeline->failed) {
		pthread_mutex_unlock(&pipeline->lock);
		int result = deliver_piece(&pipeline->task, worker, fetch, piece, &err);
		pthread_mutex_lock(&pipeline->lock);
		if (result < 0)
			fail(pipeline, &err);
	}
	if (--fetch->pieces_left == 0)
		retire_fetch(pipeline, fetch);
}

static void *run_worker(void *user)
{
	struct pipeline *pipeline = user;
	struct worker worker = { 0 };
	pthread_mutex_lock(&pipeline->lock);
	while (!pipeline->closing) {
		if (!pipeline->ready.first)
			pthread_cond_wait(&pipeline->has_work, &pipeline->lock);
		else if (pipeline->ready.first->kind == FETCH_PIECES)
			work_on_piece(pipeline, &worker);
		else
			work_on_index(pipeline, &worker);
	}
	pipeline->sum += worker.sum;
	pthread_mutex_unlock(&pipeline->lock);
	codec_workspace_free(&worker.workspace);
	store_request_free(&worker.file);
	pages_free(&worker.swapped);
	return NULL;
}

static struct fetch *locate_chunk(const struct task *task, const int64_t *index, struct error *err)
{
	const struct chunked_array *source = task->source;
	struct job *job = xcalloc(1, sizeof *job);
	const struct chunk_place *place = &job->place;
	for (int axis = 0; axis < source->array.chunks.rank; axis++)
		job->origin[axis] = index[axis] * source->array.chunks.size[axis];
	job->place.length = STORE_TO_END;
	if (source->locate(source->user, index, &job->place, err) == 0) {
		if (place->offset >= 0 && place->offset <= MAX_ARRAY_BYTES &&
		    place->length >= STORE_TO_END && place->length <= MAX_ARRAY_BYTES)
			return plan_job(task, job);
		error_format(err, EXIT_BAD_INPUT,
			     "a chunk of %s has an impossible offset or length",
			     buffer_text(&place->location));
	}
	free_job(job);
	return NULL;
}

static void feed_chunks(struct pipeline *pipeline)
{
	struct chunk_walk walk = { pipeline->task.selection, &pipeline->task.source->array.chunks };
	struct error err;
	while (!pipeline->failed && chunk_walk_next(&walk)) {
		pthread_mutex_unlock(&pipeline->lock);
		struct fetch *fetch = locate_chunk(&pipeline->task, walk.index, &err);
		pthread_mutex_lock(&pipeline->lock);
		if (!fetch) {
			fail(pipeline, &err);
			break;
		}
		while (pipeline->jobs == pipeline->concurrency)
			pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
		pipeline->jobs++;
		add_fetch(pipeline, fetch);
		start_waiting(pipeline);
	}
	while (pipeline->jobs || pipeline->answering)
		pthread_cond_wait(&pipeline->has_room, &pipeline->lock);
}

static void run_threads(struct pipeline *pipeline, int64_t count)
{
	scoped_free pthread_t *threads = xcalloc((size_t)count, sizeof *threads);
	int64_t started = 0;
	pthread_mutex_lock(&pipeline->lock);
	while (started < count &&
	       (errno = pthread_create(&threads[started], NULL, run_worker, pipeline)) == 0)
		started++;
	pipeline->failed = started < count;
	if (pipeline->failed)
		error_format(&pipeline->err, EXIT_CANNOT, "cannot start a thread: %m");
	feed_chunks(pipeline);
	pipeline->closing = true;
	pthread_cond_broadcast(&pipeline->has_work);
	pthread_mutex_unlock(&pipeline->lock);
	while (started)
		pthread_join(threads[--started], NULL);
}

int pipeline_read(const struct chunked_array *source, const struct selection *selection,
		  struct store *store, struct pipeline_limits limits, uint8_t *result,
		  uint64_t *sum, struct error *err)
{
	int64_t threads = limits.threads ? limits.threads : pipeline_default_threads();
	int64_t places = limits.concurrency
				 ? limits.concurrency
				 : with_spare_places(default_requests(&source->array, threads));
	struct pipeline pipeline = {
		.task = { source, selection, store, result },
		.threads = threads,
		.concurrency = limits.concurrency,
		.most_requests = limits.concurrency,
		.is_provisional = !limits.concurrency,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.has_work = PTHREAD_COND_INITIALIZER,
		.has_room = PTHREAD_COND_INITIALIZER,
	};
	if (!limits.concurrency)
		raise_default_limits(&pipeline);
	scoped_free struct slot *slots = xcalloc((size_t)places, sizeof *slots);
	for (int64_t i = 0; i < places; i++) {
		slots[i].pipeline = &pipeline;
		*array_push(&pipeline.free_requests) = &slots[i].request;
	}
	/* More threads than chunks that decode whole would only take turns, and memory. */
	bool decodes_whole = source->codecs.count && !source->shards;
	run_threads(&pipeline, decodes_whole ? MIN(threads, places) : threads);
	array_each(request, &pipeline.free_requests)
		store_request_free(*request);
	array_free(&pipeline.free_requests);
	if (pipeline.failed) {
		*err = pipeline.err;
		return -1;
	}
	if (!result)
		*sum += pipeline.sum;
	return 0;
}
