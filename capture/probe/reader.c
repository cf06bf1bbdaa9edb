/* The thread polls, since waking it would cost the case a system call. */
#include "capture/probe/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/shm.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/quiet_thread.h"
#include "capture/probe/lanes.h"
#include "capture/probe/turns.h"

#define SHORTEST_REST_NS (NS_PER_MS / 4)
#define LONGEST_REST_NS (8 * NS_PER_MS)
#define OWNERS_EVERY_NS (100 * NS_PER_MS)
#define MOST_COUNTED (INT64_C(1) << 60)

struct probe_reader {
	unsigned subjects;
	char *setting;
	int stamping_fd;
	pthread_t thread;
	pthread_mutex_t lock; /* Over all below. */
	pthread_cond_t closing;
	bool is_closing;
	struct lanes lanes;
	struct turns turns;
	int64_t owners_seen_ns;
	int32_t owners[LANE_COUNT];
	uint64_t heads[LANE_COUNT];
};

/* In another namespace a live thread's number may look dead, so it must have stood still too. */
static void free_lanes_of_the_dead(struct probe_reader *reader)
{
	for (unsigned i = 0; i < LANE_COUNT; i++) {
		struct lane *lane = &reader->lanes.memory->lanes[i];
		int32_t owner = lane->owner;
		uint64_t head = lane->head;
		if (owner && owner == reader->owners[i] && head == reader->heads[i] &&
		    (owner < 0 || (sched_getscheduler(owner) < 0 && errno == ESRCH)))
			atomic_compare_exchange_strong(&lane->owner, &owner, 0);
		reader->owners[i] = owner;
		reader->heads[i] = head;
	}
	reader->owners_seen_ns = clock_now_ns();
}

static void *read_until_closed(void *user)
{
	struct probe_reader *reader = user;
	int64_t rest_ns = NS_PER_MS;
	pthread_mutex_lock(&reader->lock);
	while (!reader->is_closing) {
		uint64_t bytes = lanes_drain(&reader->lanes);
		if (clock_now_ns() - reader->owners_seen_ns > OWNERS_EVERY_NS)
			free_lanes_of_the_dead(reader);
		/* Often enough that a writer stays in its lane, which is in its cache. */
		if (bytes > LANE_BYTES / 2)
			rest_ns = MAX(rest_ns / 2, SHORTEST_REST_NS);
		else if (bytes < LANE_BYTES / 8)
			rest_ns = MIN(rest_ns + rest_ns / 4, LONGEST_REST_NS);
		struct timespec until = timespec_from_ns(clock_now_ns() + rest_ns);
		pthread_cond_timedwait(&reader->closing, &reader->lock, &until);
	}
	pthread_mutex_unlock(&reader->lock);
	return NULL;
}

static bool start_thread(struct probe_reader *reader)
{
	pthread_condattr_t monotonic;
	pthread_condattr_init(&monotonic);
	pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
	pthread_cond_init(&reader->closing, &monotonic);
	pthread_mutex_init(&reader->lock, NULL);
	return quiet_thread_start(&reader->thread, read_until_closed, reader);
}

/* Linux lets others attach a segment that is already marked for removal. */
static struct probe_memory *make_memory(int *segment)
{
	*segment = shmget(IPC_PRIVATE, sizeof(struct probe_memory), SHM_NORESERVE | 0600);
	if (*segment < 0)
		return NULL;
	struct probe_memory *memory = shmat(*segment, NULL, 0);
	int saved = errno;
	shmctl(*segment, IPC_RMID, NULL);
	errno = saved;
	if (memory == (void *)-1)
		return NULL;
	madvise(memory, sizeof *memory, MADV_DONTFORK);
	return memory;
}

/* The kernel stamps arriving packets only while some socket, such as this idle one, asks it to. */
static int ask_for_stamps(void)
{
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), on = 1;
	if (fd >= 0)
		setsockopt(fd, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
	return fd;
}

static void free_reader(struct probe_reader *reader)
{
	shmdt(reader->lanes.memory);
	close_descriptor(&reader->stamping_fd);
	free(reader->setting);
	free(reader);
}

struct probe_reader *probe_reader_open(unsigned subjects, probe_event_fn *on_event, void *user,
				       struct error *err)
{
	int segment;
	struct probe_memory *memory = make_memory(&segment);
	if (!memory) {
		error_format(
			err, EXIT_CANNOT,
			"cannot make %zu MiB of shared memory for the probe: %m; see the limits "
			"in `ipcs -l` and `ulimit -v`, or use `netbench time`",
			sizeof *memory >> 20);
		return NULL;
	}
	struct probe_reader *reader = xcalloc(1, sizeof *reader);
	struct lanes *lanes = &reader->lanes;
	lanes->memory = memory;
	lanes->opened_ns = clock_now_ns();
	memory->token = lanes->token = (uint64_t)clock_date_ns();
	lanes->on_event = turns_add;
	lanes->user = &reader->turns;
	reader->turns = (struct turns){ on_event, user };
	memory->subjects = reader->subjects = subjects;
	reader->setting = xasprintf("%d:%" PRIu64, segment, lanes->token);
	reader->stamping_fd = subjects & PROBE_SOCKETS ? ask_for_stamps() : -1;
	if (start_thread(reader))
		return reader;
	error_format(err, EXIT_CANNOT, "cannot start a thread to read the probe: %m");
	free_reader(reader);
	return NULL;
}

const char *probe_reader_setting(const struct probe_reader *reader)
{
	return reader->setting;
}

void probe_reader_pause(struct probe_reader *reader)
{
	pthread_mutex_lock(&reader->lock);
	lanes_drain(&reader->lanes);
}

void probe_reader_resume(struct probe_reader *reader)
{
	pthread_mutex_unlock(&reader->lock);
}

bool probe_reader_has_lost_events(const struct probe_reader *reader)
{
	return reader->lanes.memory->lost_events || reader->lanes.damaged;
}

static int64_t checked(int64_t count, bool *damaged)
{
	if (count >= 0 && count <= MOST_COUNTED)
		return count;
	*damaged = true;
	return 0;
}

struct probe_summary probe_reader_close(struct probe_reader *reader)
{
	struct probe_memory *memory = reader->lanes.memory;
	bool damaged = atomic_exchange(&memory->subjects, 0) != reader->subjects;
	probe_reader_pause(reader);
	turns_flush(&reader->turns);
	reader->is_closing = true;
	pthread_cond_signal(&reader->closing);
	probe_reader_resume(reader);
	pthread_join(reader->thread, NULL);

	struct probe_summary summary = {
		.losses.events = checked(memory->lost_events, &damaged),
		.losses.waited_ns = checked(memory->waited_ns, &damaged),
		.read_bytes = checked(memory->read_bytes, &damaged),
		.written_bytes = checked(memory->written_bytes, &damaged),
	};
	summary.losses.damaged = damaged || reader->lanes.damaged;
	free_reader(reader);
	return summary;
}
