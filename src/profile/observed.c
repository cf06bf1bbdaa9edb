#include "profile/observed.h"

#include "base/clock.h"

#define NEW_THREAD_LOOKS 5    /* A new thread soon has its Python state, if it is to have one. */
#define RELIST_EVERY_LOOKS 16 /* Any other may get one at any time, by calling into Python. */
#define GIL_RETRY_NS 200000   /* A waiter that wakes, and finds it taken, runs for less. */
#define LONG_WAIT_NS (200 * NS_PER_MS)
#define CPU_FADE 0.986

struct observed_process *observed_process(struct observed *observed, pid_t pid)
{
	struct map_entry *entry = map_put(&observed->by_pid, &pid, sizeof pid);
	if (!entry->value) {
		struct observed_process *process = entry->value = xcalloc(1, sizeof *process);
		process->pid = pid;
		*array_push(&observed->processes) = process;
	}
	return entry->value;
}

struct observed_thread *observed_thread(struct observed_process *process, pid_t tid)
{
	array_each(thread, &process->threads)
		if (thread->now.tid == tid)
			return thread;
	return NULL;
}

static void refresh_mappings(struct observed_process *process)
{
	if (!process->mappings_are_fresh)
		mappings_refresh(&process->mappings, process->pid);
	process->mappings_are_fresh = true;
}

const struct mapping *observed_mapping(struct observed_process *process, uint64_t address)
{
	const struct mapping *mapping = mappings_find(&process->mappings, address);
	if (mapping)
		return mapping;
	refresh_mappings(process);
	return mappings_find(&process->mappings, address);
}

static void forget_walk(struct walk *walk)
{
	array_free(&walk->calls);
	backtrace_free(&walk->backtrace);
	free(walk->text);
	*walk = (struct walk){ 0 };
}

static void forget_program(struct observed_process *process)
{
	unwinder_free(take(process->unwinder));
	free(take(process->program_name));
	process->has_symbols = false;
	mappings_free(&process->mappings);
	python_free(&process->python);
	python_modules_free(&process->modules);
	process->gil = (struct python_gil){ 0 };
	process->has_gil = process->mappings_are_fresh = false;
	process->looks = process->next_search = 0;
	array_each(thread, &process->threads) {
		thread->python = (struct python_thread){ 0 };
		thread->place = (struct place){ 0 };
		thread->looks = 0;
		forget_walk(&thread->walk);
	}
}

static void free_process(struct observed *observed, struct observed_process *process)
{
	forget_program(process);
	array_each(thread, &process->threads)
		thread_close(&thread->now);
	array_free(&process->threads);
	map_remove(&observed->by_pid, &process->pid, sizeof process->pid);
	free(process);
}

static bool is_gone(const struct observed_process *process)
{
	return !process->listed && !process->threads.count;
}

static void follow_tree(struct observed *observed, const struct process_list *tree)
{
	array_each(process, &observed->processes)
		(*process)->listed = false;
	array_each(member, tree) {
		struct observed_process *process = observed_process(observed, member->pid);
		process->listed = true;
		process->parent =
			map_get(&observed->by_pid, &member->parent, sizeof member->parent);
	}
	array_each(process, &observed->processes)
		if ((*process)->parent && (!(*process)->listed || is_gone((*process)->parent)))
			(*process)->parent = NULL;
	size_t kept = 0;
	array_each(process, &observed->processes)
		if (is_gone(*process))
			free_process(observed, *process);
		else
			observed->processes.items[kept++] = *process;
	observed->processes.count = kept;
}

static void add_thread_if_new(void *user, pid_t tid)
{
	struct observed_process *process = user;
	if (observed_thread(process, tid))
		return;
	struct observed_thread *thread = array_push(&process->threads);
	thread_open(&thread->now, process->pid, tid);
	if (thread_look(&thread->now))
		return;
	thread_close(&thread->now);
	process->threads.count--;
}

static const struct thread *any_that_ran(const struct observed_process *process)
{
	array_each(thread, &process->threads)
		if (thread->now.may_have_run)
			return &thread->now;
	return NULL;
}

/* Returns one that may have run, which then speaks for its process; or NULL. */
static const struct thread *look_at_threads(struct observed_process *process)
{
	size_t kept = 0;
	array_each(thread, &process->threads) {
		thread->before = thread->now;
		if (thread_look(&thread->now)) {
			thread->wait_is_known &= !thread->now.may_have_run;
			process->threads.items[kept++] = *thread;
			continue;
		}
		thread_close(&thread->now);
		forget_walk(&thread->walk);
	}
	process->threads.count = kept;
	const struct thread *active = any_that_ran(process);
	if (!kept || (active && active->thread_count != (int64_t)kept))
		procfs_each_thread(process->pid, add_thread_if_new, process);
	return any_that_ran(process);
}

/* Ever less often, as a program may load an interpreter late, though few do. */
static void search_for_python(struct observed *observed, struct observed_process *process)
{
	if (process->python.readable || process->looks < process->next_search)
		return;
	process->next_search = process->looks + process->looks / 2 + 1;
	bool was_present = process->python.present;
	refresh_mappings(process);
	python_find(&process->python, process->pid, &process->mappings);
	if (was_present && !process->python.readable)
		observed->saw_unknown_python = true;
}

static void match_python_threads(struct observed_process *process)
{
	struct python_thread_list threads = { 0 };
	python_list_threads(&process->python, &threads);
	for (size_t i = 0; i < threads.count; i++) {
		struct observed_thread *thread =
			observed_thread(process, python_thread_id(&process->python, &threads, i));
		if (thread)
			thread->python = threads.items[i];
	}
	array_free(&threads);
}

void observed_find_wait(struct observed_thread *thread)
{
	if (!thread->wait_is_known)
		thread->wait = thread->now.state == 'R' ? (struct thread_wait){ WAIT_NONE }
							: thread_wait(&thread->now);
	thread->wait_is_known = true;
}

bool observed_is_parked(const struct observed_thread *thread)
{
	return clock_now_ns() - thread->ran_ns > LONG_WAIT_NS;
}

bool observed_is_idle(const struct observed_process *process, const struct observed_thread *thread)
{
	enum wait_kind kind = thread->wait.kind;
	bool is_first = thread->now.tid == process->pid;
	if (kind == WAIT_NONE || thread->now.state == 'D')
		return false;
	if (!process->python.present)
		return is_first ? kind == WAIT_CHILD : kind != WAIT_OTHER;
	if (thread->place.site)
		return !is_first && kind == WAIT_LOCK && thread->place.callee == CALLS_WORKERS &&
		       observed_is_parked(thread);
	/* A library's thread or worker waits on behalf of another, which has the time. */
	return !is_first || (process->parent && process->parent->python.present);
}

static void find_python_wait(const struct observed_process *process, struct observed_thread *thread)
{
	observed_find_wait(thread);
	struct thread_wait *wait = &thread->wait;
	/* On a busy machine, a waiter that has woken to ask again queues long for a core. */
	bool waits_still = thread->waits_for_gil && wait->kind == WAIT_NONE &&
			   thread->now.run_ns - thread->before.run_ns < GIL_RETRY_NS &&
			   process->gil.holder && process->gil.holder != thread->python.state;
	thread->waits_for_gil =
		waits_still || (process->has_gil && wait->lock_address >= process->gil.start &&
				wait->lock_address < process->gil.end);
	if (thread->waits_for_gil)
		wait->kind = WAIT_NONE;
}

static void place_python_threads(struct observed *observed, struct observed_process *process)
{
	struct python *python = &process->python;
	bool owns_command = !process->parent || !process->parent->python.present, matched = false;
	process->has_gil = python_read_gil(python, &process->gil);
	array_each(thread, &process->threads) {
		if (!thread->now.may_have_run)
			continue;
		uint64_t frame = python_innermost_frame(python, thread->python);
		bool may_be_unmatched = thread->now.tid == process->pid ||
					thread->looks <= NEW_THREAD_LOOKS ||
					process->looks % RELIST_EVERY_LOOKS == 0;
		if (!frame && !matched && may_be_unmatched) {
			match_python_threads(process);
			matched = true;
			frame = python_innermost_frame(python, thread->python);
		}
		thread->place = sites_find_python(&observed->sites, python, frame, owns_command);
		if (frame)
			find_python_wait(process, thread);
		else
			thread->waits_for_gil = false;
	}
}

static void look_at_process(struct observed *observed, struct observed_process *process)
{
	const struct thread *active = look_at_threads(process);
	int64_t now_ns = clock_now_ns();
	process->ran = active != NULL;
	process->recent_cpu_s *= CPU_FADE;
	if (!active)
		return;
	if (process->program && active->program != process->program)
		forget_program(process);
	process->program = active->program;
	process->rss_bytes = active->rss_bytes;
	process->looks++;
	array_each(thread, &process->threads)
		if (thread->now.may_have_run) {
			thread->looks++;
			thread->ran_ns = now_ns;
			process->recent_cpu_s +=
				seconds_from_ns(thread->now.run_ns - thread->before.run_ns);
		}
	search_for_python(observed, process);
	if (process->python.readable)
		place_python_threads(observed, process);
}

void observed_look(struct observed *observed, const struct process_list *tree)
{
	follow_tree(observed, tree);
	array_each(process, &observed->processes) {
		look_at_process(observed, *process);
		(*process)->mappings_are_fresh = false;
	}
}

void observed_free(struct observed *observed)
{
	array_each(process, &observed->processes)
		free_process(observed, *process);
	array_free(&observed->processes);
	map_free(&observed->by_pid);
	sites_free(&observed->sites);
}
