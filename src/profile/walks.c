#include "profile/walks.h"

#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "process/registers.h"
#include "profile/functions.h"

#define ROUND_NS (50 * NS_PER_MS)
#define REUSE_NS (35 * NS_PER_MS) /* Of a running thread's CPU time, for which a walk stands. */
#define GROWTH_BYTES (1 << 20)
#define UNWINDERS_MAX 16  /* Each holds its process's libraries open. */
#define TURNS_OF_A_STOP 2 /* A waiting thread wakes to stop, and again to go on waiting. */

static bool is_in_same_wait(const struct observed_thread *thread)
{
	const struct walk *walk = &thread->walk;
	int64_t turns = thread->now.turns - walk->asked.turns;
	if (walk->asked.state != 'S' || !thread->now.turns)
		return false;
	if (thread->now.state == 'R')
		return turns < TURNS_OF_A_STOP;
	return turns <= TURNS_OF_A_STOP && thread->wait.stack_pointer == walk->stack_pointer;
}

/*
 * A stop cuts short a long write to a pipe or a socket, which a careless program may not expect.
 * A thread that is in one uses no user time, and gains no memory.
 */
static bool is_safe_to_stop(const struct observed_thread *thread)
{
	const struct thread *now = &thread->now, *before = &thread->before;
	if (now->state == 'S')
		return thread->wait.survives_stop;
	return now->state == 'D' || now->user_ticks > before->user_ticks ||
	       (now->faults > before->faults && now->rss_bytes - before->rss_bytes > GROWTH_BYTES);
}

static void ask(struct walks *walks, struct observed_thread *thread)
{
	if (thread->walk.is_awaited)
		return;
	thread->walk.is_awaited = true;
	thread->walk.asked = thread->now;
	watch_interrupt(walks->watch, thread->now.pid, thread->now.tid, walks->on_stop,
			walks->user);
}

static void follow_function(struct walks *walks, struct observed_thread *thread)
{
	const struct walk *walk = &thread->walk;
	if (walk->is_current)
		return;
	bool still_runs = thread->now.state == 'R' && walk->asked.state == 'R' &&
			  thread->now.run_ns - walk->asked.run_ns < REUSE_NS;
	thread->place = (struct place){ still_runs ? thread->place.site : NULL, .is_guess = true };
	if (!thread->place.site && is_safe_to_stop(thread))
		ask(walks, thread);
}

static void sample_stack(struct walks *walks, struct observed_thread *thread)
{
	thread->walk.owed_samples++;
	if (!thread->walk.is_current)
		ask(walks, thread);
}

static bool begin_round(struct walks *walks)
{
	int64_t now_ns = clock_now_ns();
	if (now_ns < walks->next_round_ns)
		return false;
	walks->next_round_ns = MAX(walks->next_round_ns, now_ns - ROUND_NS / 2) + ROUND_NS;
	walks->rounds++;
	return true;
}

void walks_ask(struct walks *walks, struct observed *observed, bool is_measured)
{
	bool is_round = walks->samples_stacks && is_measured && begin_round(walks);
	array_each(item, &observed->processes) {
		struct observed_process *process = *item;
		bool has_functions = walks->finds_functions && functions_are_known(process);
		if (!has_functions && !walks->samples_stacks)
			continue;
		array_each(thread, &process->threads) {
			observed_find_wait(thread);
			if (thread->now.may_have_run)
				thread->walk.is_current &= is_in_same_wait(thread);
			bool is_idle = observed_is_idle(process, thread);
			if (has_functions && is_idle)
				thread->place = (struct place){ 0 };
			else if (has_functions)
				follow_function(walks, thread);
			if (is_round && !is_idle)
				sample_stack(walks, thread);
		}
	}
}

bool walks_take(struct observed_process *process, struct observed_thread *thread)
{
	struct walk *walk = &thread->walk;
	pid_t tid = thread->now.tid;
	if (!walk->is_awaited)
		return false;
	if (!process->unwinder)
		process->unwinder = unwinder_new(NAME_FUNCTIONS);
	unwinder_walk_again(process->unwinder, tid, &walk->calls, &walk->backtrace);
	walk->stack_pointer = registers_stack_pointer(tid);
	walk->is_awaited = false;
	walk->is_current = true;
	return true;
}

static void name_walk(struct walks *walks, struct observed *observed,
		      struct observed_process *process, struct observed_thread *thread)
{
	struct walk *walk = &thread->walk;
	unwinder_name(process->unwinder, &walk->calls, &walk->backtrace);
	if (walks->finds_functions && functions_are_known(process))
		thread->place = functions_place(&observed->sites, process, thread);
	char *text = walks->samples_stacks ? backtrace_text(&walk->backtrace) : NULL;
	free(walk->text);
	walk->text = text;
	backtrace_free(&walk->backtrace);
	array_free(&walk->calls);
}

void walks_name(struct walks *walks, struct observed *observed)
{
	size_t unwinders = 0;
	array_each(item, &observed->processes) {
		struct observed_process *process = *item;
		array_each(thread, &process->threads) {
			struct walk *walk = &thread->walk;
			if (walk->calls.count)
				name_walk(walks, observed, process, thread);
			/* A thread that has yet to stop has not moved, so its samples can wait. */
			if (walk->is_awaited || !walk->owed_samples)
				continue;
			if (*text_or_empty(walk->text))
				watch_count_samples(walks->watch, process->pid, walk->text,
						    walk->owed_samples);
			walk->owed_samples = 0;
		}
		if (process->unwinder && ++unwinders > UNWINDERS_MAX)
			unwinder_free(take(process->unwinder));
	}
}
