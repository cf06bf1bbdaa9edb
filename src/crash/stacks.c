#include "crash/stacks.h"

#include <string.h>

#include "process/unwinder.h"

#define PROCESSES_MAX 16 /* Whose libraries are held open at one time. */
#define OVERFLOW_TEXT "... other stacks, past the limit"

static const struct {
	const char *name;
	enum naming naming;
} kinds[] = {
	[STACK_SAMPLE] = { "sample", NAME_FUNCTIONS },
	[STACK_TIMEOUT] = { "timeout", NAME_LINES },
	[STACK_TIMEOUT_HURRIED] = { "timeout", NAME_FUNCTIONS },
};

struct known_process {
	pid_t pid;
	struct unwinder *unwinder;
	bool fresh;
};

struct walked {
	pid_t pid;
	struct unwinder *unwinder;
	struct call_list calls;
	struct backtrace backtrace;
};

struct stacks {
	struct trace_report *report;
	enum stack_kind kind;
	ARRAY(struct known_process) processes;
	ARRAY(struct walked) unnamed;
	struct map rows; /* Of this kind: "PID BACKTRACE" gives its index in the report, plus 1. */
};

struct stacks *stacks_new(struct trace_report *report)
{
	struct stacks *stacks = xcalloc(1, sizeof *stacks);
	stacks->report = report;
	return stacks;
}

static void count_stack(struct stacks *stacks, pid_t pid, const char *text)
{
	struct trace_report *report = stacks->report;
	scoped_free char *key = xasprintf("%d %s", pid, text);
	if (stacks->rows.count >= STACKS_MAX && !map_get(&stacks->rows, key, strlen(key))) {
		*key = '\0';
		text = OVERFLOW_TEXT;
	}
	struct map_entry *row = map_put(&stacks->rows, key, strlen(key));
	if (!row->value) {
		*array_push(&report->stacks) =
			(struct stack){ *key ? pid : UNKNOWN, kinds[stacks->kind].name, 0,
					map_intern(&report->strings, text) };
		row->value = (void *)(uintptr_t)report->stacks.count;
	}
	report->stacks.items[(uintptr_t)row->value - 1].samples++;
}

void stacks_name(struct stacks *stacks)
{
	array_each(walked, &stacks->unnamed) {
		unwinder_name(walked->unwinder, &walked->calls, &walked->backtrace);
		scoped_free char *text = backtrace_text(&walked->backtrace);
		if (*text)
			count_stack(stacks, walked->pid, text);
		backtrace_free(&walked->backtrace);
		array_free(&walked->calls);
	}
	array_free(&stacks->unnamed);
}

static void drop_process(struct stacks *stacks, size_t index)
{
	stacks_name(stacks);
	unwinder_free(stacks->processes.items[index].unwinder);
	stacks->processes.items[index] = stacks->processes.items[--stacks->processes.count];
}

void stacks_forget(struct stacks *stacks, pid_t pid)
{
	for (size_t i = stacks->processes.count; i-- > 0;)
		if (stacks->processes.items[i].pid == pid)
			drop_process(stacks, i);
}

static void drop_all(struct stacks *stacks)
{
	while (stacks->processes.count)
		drop_process(stacks, 0);
	array_free(&stacks->processes);
	map_free(&stacks->rows);
}

void stacks_begin_round(struct stacks *stacks, enum stack_kind kind)
{
	if (kind != stacks->kind)
		drop_all(stacks);
	stacks->kind = kind;
	array_each(process, &stacks->processes)
		process->fresh = false;
}

static struct known_process *find_process(struct stacks *stacks, pid_t pid)
{
	array_each(process, &stacks->processes)
		if (process->pid == pid)
			return process;
	/* Debug information is large, and a time-out needs it only once. */
	if (stacks->processes.count == (stacks->kind == STACK_SAMPLE ? PROCESSES_MAX : 1))
		drop_process(stacks, stacks->processes.count - 1);
	struct known_process *process = array_push(&stacks->processes);
	*process = (struct known_process){ pid, unwinder_new(kinds[stacks->kind].naming), false };
	return process;
}

void stacks_walk(struct stacks *stacks, pid_t pid, pid_t tid)
{
	struct known_process *process = find_process(stacks, pid);
	if (!process->fresh)
		unwinder_refresh(process->unwinder, tid);
	process->fresh = true;
	struct walked *walked = array_push(&stacks->unnamed);
	walked->pid = pid;
	walked->unwinder = process->unwinder;
	unwinder_walk(walked->unwinder, tid, &walked->calls, &walked->backtrace);
}

void stacks_finish(struct stacks *stacks)
{
	drop_all(stacks);
	free(stacks);
}
