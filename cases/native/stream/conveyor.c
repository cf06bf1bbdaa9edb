/*
 * A worker waits for room, draws the next number and fills that number's slot. Slots come free in
 * order, so room always means that slot. Semaphores, unlike a mutex, survive a worker's death.
 */
#include "cases/native/stream/conveyor.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"

#define WATCH_NS (100 * NS_PER_MS) /* How often a waiting consumer looks for dead workers. */

struct board { /* Shared with forked workers. */
	sem_t room;
	_Atomic int64_t next;
	atomic_bool stopping, blamed, has_failed;
	struct error err; /* Written by whoever sets `blamed`, before `has_failed`. */
	sem_t filled[];
};

struct conveyor {
	struct conveyor_plan plan;
	struct board *board;
	uint8_t *ring;
	size_t board_bytes, ring_bytes;
	ARRAY(pthread_t) threads;
	ARRAY(pid_t) children; /* 0 once it has been waited for. */
	int64_t taken;
};

static uint8_t *slot_of(const struct conveyor *conveyor, int64_t number)
{
	return conveyor->ring + number % conveyor->plan.slots * conveyor->plan.slot_bytes;
}

static void *work(void *user)
{
	const struct conveyor *conveyor = user;
	const struct conveyor_plan *plan = &conveyor->plan;
	struct board *board = conveyor->board;
	struct store *store = store_new(plan->store_settings);
	struct error err;
	for (;;) {
		while (sem_wait(&board->room) < 0)
			continue;
		int64_t number = board->next++;
		if (board->stopping || number >= plan->items)
			break;
		if (plan->make(plan->user, number, store, slot_of(conveyor, number), &err) < 0) {
			if (!atomic_exchange(&board->blamed, true)) {
				board->err = err;
				board->has_failed = true;
			}
			break;
		}
		sem_post(&board->filled[number % plan->slots]);
	}
	store_free(store);
	return NULL;
}

static int start_worker(struct conveyor *conveyor)
{
	if (!conveyor->plan.forks) {
		pthread_t thread;
		if ((errno = pthread_create(&thread, NULL, work, conveyor)))
			return -1;
		*array_push(&conveyor->threads) = thread;
		return 0;
	}
	pid_t parent = getpid(), child = fork();
	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() == parent)
			work(conveyor);
		_exit(EXIT_OK);
	}
	if (child > 0)
		*array_push(&conveyor->children) = child;
	return child < 0 ? -1 : 0;
}

static void *map_memory(size_t bytes, bool is_shared)
{
	void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			   MAP_ANONYMOUS | (is_shared ? MAP_SHARED : MAP_PRIVATE), -1, 0);
	if (pages == MAP_FAILED)
		return NULL;
	madvise(pages, bytes, MADV_HUGEPAGE);
	return pages;
}

static int lay_out(struct conveyor *conveyor, struct error *err)
{
	const struct conveyor_plan *plan = &conveyor->plan;
	double bytes = (double)plan->slots * (double)(plan->slot_bytes + (int64_t)sizeof(sem_t));
	if (plan->slots < SEM_VALUE_MAX / 2 &&
	    bytes < (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE)) {
		conveyor->board_bytes = sizeof(struct board) + (size_t)plan->slots * sizeof(sem_t);
		conveyor->ring_bytes = (size_t)(plan->slots * plan->slot_bytes) + 1;
		conveyor->board = map_memory(conveyor->board_bytes, plan->forks);
		conveyor->ring = map_memory(conveyor->ring_bytes, plan->forks);
	}
	if (!conveyor->board || !conveyor->ring)
		return error_input(err,
				   "a queue of %s does not fit in memory; ask for fewer frames "
				   "at a time",
				   format_bytes(bytes).text);
	sem_init(&conveyor->board->room, plan->forks, (unsigned)plan->slots);
	for (int64_t slot = 0; slot < plan->slots; slot++)
		sem_init(&conveyor->board->filled[slot], plan->forks, 0);
	return 0;
}

struct conveyor *conveyor_start(const struct conveyor_plan *plan, struct error *err)
{
	scoped_conveyor struct conveyor *conveyor = xcalloc(1, sizeof *conveyor);
	conveyor->plan = *plan;
	conveyor->plan.slots = MAX(MIN(plan->slots, plan->items), 1);
	if (lay_out(conveyor, err) < 0)
		return NULL;
	for (int64_t i = 0; i < MIN(plan->workers, conveyor->plan.slots); i++)
		if (start_worker(conveyor) < 0) {
			error_format(err, EXIT_CANNOT, "cannot start a worker: %m");
			return NULL;
		}
	return take(conveyor);
}

void conveyor_give_back(struct conveyor *conveyor)
{
	sem_post(&conveyor->board->room);
}

static int check_workers(struct conveyor *conveyor, struct error *err)
{
	if (conveyor->board->has_failed) {
		*err = conveyor->board->err;
		return -1;
	}
	array_each(child, &conveyor->children) {
		int status;
		if (!*child || waitpid(*child, &status, WNOHANG) <= 0)
			continue;
		*child = 0;
		if (status)
			return error_system(err, "a worker process ended early: %s",
					    WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
								: "it failed");
	}
	return 0;
}

const uint8_t *conveyor_take(struct conveyor *conveyor, bool *waited, struct error *err)
{
	sem_t *filled = &conveyor->board->filled[conveyor->taken % conveyor->plan.slots];
	*waited = sem_trywait(filled) < 0;
	for (bool ready = !*waited; !ready;) {
		int64_t until_ns = clock_now_ns() + WATCH_NS;
		struct timespec until = { until_ns / NS_PER_S, until_ns % NS_PER_S };
		ready = sem_clockwait(filled, CLOCK_MONOTONIC, &until) == 0;
		if (!ready && check_workers(conveyor, err) < 0)
			return NULL;
	}
	return slot_of(conveyor, conveyor->taken++);
}

void conveyor_stop(struct conveyor **address)
{
	struct conveyor *conveyor = take(*address);
	if (!conveyor)
		return;
	for (size_t i = 0; i < conveyor->threads.count + conveyor->children.count; i++) {
		conveyor->board->stopping = true;
		sem_post(&conveyor->board->room);
	}
	array_each(thread, &conveyor->threads)
		pthread_join(*thread, NULL);
	array_each(child, &conveyor->children) {
		if (*child && conveyor->taken < conveyor->plan.items)
			kill(*child, SIGKILL);
		if (*child)
			waitpid(*child, NULL, 0);
	}
	if (conveyor->board)
		munmap(conveyor->board, conveyor->board_bytes);
	if (conveyor->ring)
		munmap(conveyor->ring, conveyor->ring_bytes);
	array_free(&conveyor->threads);
	array_free(&conveyor->children);
	free(conveyor);
}
