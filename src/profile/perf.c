#include "profile/perf.h"

#include <linux/perf_event.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"

#define RING_PAGES 8 /* A power of two, after a page of heading. */

struct sample {
	struct perf_event_header header;
	uint64_t address;
	uint32_t pid, tid;
};

/* An event that children inherit can have a ring only if it is bound to one core. */
struct perf {
	ARRAY(struct perf_event_mmap_page *) rings;
};

static size_t ring_bytes(void)
{
	return RING_PAGES * (size_t)getpagesize();
}

static struct perf_event_mmap_page *open_ring(pid_t pid, int core)
{
	/* Most systems refuse a user samples of the kernel, so its time is taken from getrusage. */
	struct perf_event_attr how = {
		.size = sizeof how,
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = PERF_PERIOD_NS,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID,
		.disabled = 1,
		.enable_on_exec = 1,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	/* The mapping keeps the event alive. */
	scoped_fd int fd =
		(int)syscall(SYS_perf_event_open, &how, pid, core, -1, PERF_FLAG_FD_CLOEXEC);
	void *ring = fd < 0 ? MAP_FAILED
			    : mmap(NULL, (size_t)getpagesize() + ring_bytes(),
				   PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	return ring == MAP_FAILED ? NULL : ring;
}

struct perf *perf_open(pid_t pid)
{
	cpu_set_t cores;
	if (sched_getaffinity(pid, sizeof cores, &cores) < 0)
		return NULL;
	struct perf *perf = xcalloc(1, sizeof *perf);
	for (int core = 0; core < CPU_SETSIZE; core++) {
		if (!CPU_ISSET((size_t)core, &cores))
			continue;
		struct perf_event_mmap_page *ring = open_ring(pid, core);
		if (!ring) {
			perf_close(perf);
			return NULL;
		}
		*array_push(&perf->rings) = ring;
	}
	return perf;
}

void perf_close(struct perf *perf)
{
	if (!perf)
		return;
	array_each(ring, &perf->rings)
		munmap(*ring, (size_t)getpagesize() + ring_bytes());
	array_free(&perf->rings);
	free(perf);
}

static void drain_ring(struct perf_event_mmap_page *ring, perf_sample_fn *on_sample, void *user)
{
	const uint8_t *data = (const uint8_t *)ring + getpagesize();
	uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE),
		 mask = ring_bytes() - 1;
	struct sample sample;
	for (uint64_t at = ring->data_tail; at < head; at += sample.header.size) {
		for (size_t i = 0; i < sizeof sample; i++) /* A record may wrap around. */
			((uint8_t *)&sample)[i] = data[(at + i) & mask];
		if (!sample.header.size)
			break;
		if (sample.header.type == PERF_RECORD_SAMPLE)
			on_sample(user, (pid_t)sample.pid, sample.address);
	}
	__atomic_store_n(&ring->data_tail, head, __ATOMIC_RELEASE);
}

void perf_drain(struct perf *perf, perf_sample_fn *on_sample, void *user)
{
	array_each(ring, &perf->rings)
		drain_ring(*ring, on_sample, user);
}
