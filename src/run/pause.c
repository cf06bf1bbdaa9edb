/*
 * Only Ctrl-Z announces itself. A machine's sleep shows as a difference between two clocks. For
 * SIGSTOP and a frozen cgroup, a thread does nothing but sleep and see how late it wakes. On a busy
 * machine it is late too, but the scheduler counts that as waiting for a core, and it is taken off.
 * The thread keeps its files in /proc open. Opening one takes memory, for which it would wait for
 * seconds when the case has used up their cgroup's.
 */
#include "run/pause.h"

#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/quiet_thread.h"
#include "process/thread.h"
#include "run/wakeup.h"

#define NAP_NS (50 * NS_PER_MS)
#define GAP_WITH_SIGCONT_NS (10 * NS_PER_MS)
#define GAP_ALONE_NS NS_PER_S /* A hypervisor or a CPU quota can take less than this unseen. */
#define MACHINE_SLEEP_NS (100 * NS_PER_MS)

/* Since boot. Being late between the two readings can only make it too small. */
static int64_t machine_slept_ns(void)
{
	struct timespec boot;
	clock_gettime(CLOCK_BOOTTIME, &boot);
	return boot.tv_sec * NS_PER_S + boot.tv_nsec - clock_now_ns();
}

struct excuses { /* For being late. */
	int64_t core_wait_ns;
	long major_faults;
};

static struct excuses read_excuses(struct pause_watch *watch, struct thread *self)
{
	struct rusage usage;
	getrusage(RUSAGE_THREAD, &usage);
	thread_look(self);
	watch->knows_core_waits = self->turns > 0;
	return (struct excuses){ self->core_wait_ns, usage.ru_majflt };
}

static void *nap(void *user)
{
	struct pause_watch *watch = user;
	struct excuses before = { 0 };
	bool dismissed = false;
	struct thread self;
	thread_open(&self, getpid(), gettid());
	/* Each gap lies between two readings of the excuses, so that none of its own is missed. */
	for (int64_t since_ns = watch->started_ns; !dismissed;) {
		struct timespec until = timespec_from_ns(clock_now_ns() + NAP_NS);
		dismissed = sem_clockwait(&watch->dismissed, CLOCK_MONOTONIC, &until) == 0;
		struct excuses next = read_excuses(watch, &self);
		int64_t woke_ns = clock_now_ns();
		struct excuses after = read_excuses(watch, &self);
		int64_t gap_ns =
			woke_ns - since_ns - NAP_NS - (after.core_wait_ns - before.core_wait_ns);
		if (after.major_faults == before.major_faults)
			watch->longest_gap_ns = MAX(watch->longest_gap_ns, gap_ns);
		since_ns = woke_ns;
		before = next;
	}
	thread_close(&self);
	return NULL;
}

void pause_watch_start(struct pause_watch *watch)
{
	*watch = (struct pause_watch){ .suspensions = wakeup_suspensions(),
				       .continuations = wakeup_continuations(),
				       .slept_ns = MAX(machine_slept_ns(), machine_slept_ns()),
				       .started_ns = clock_now_ns() };
	sem_init(&watch->dismissed, 0, 0);
	watch->has_thread = quiet_thread_start(&watch->thread, nap, watch);
}

bool pause_watch_saw_one(const struct pause_watch *watch)
{
	if (wakeup_suspensions() != watch->suspensions ||
	    machine_slept_ns() - watch->slept_ns > MACHINE_SLEEP_NS)
		return true;
	if (wakeup_continuations() != watch->continuations)
		return watch->longest_gap_ns > GAP_WITH_SIGCONT_NS;
	return watch->knows_core_waits && watch->longest_gap_ns > GAP_ALONE_NS;
}

bool pause_watch_stop(struct pause_watch *watch)
{
	sem_post(&watch->dismissed);
	if (watch->has_thread)
		pthread_join(watch->thread, NULL);
	sem_destroy(&watch->dismissed);
	return pause_watch_saw_one(watch);
}
