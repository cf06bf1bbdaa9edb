#include "crash/stacks.h"

#include <string.h>

#define OVERFLOW_TEXT "... other stacks, past the limit"

struct walked {
	pid_t pid;
	struct call_list calls;
	struct backtrace backtrace;
};

struct rows {
	const char *kind;
	struct map indexes; /* "PID BACKTRACE" gives its row's index in the report, plus 1. */
};

struct stacks {
	struct trace_report *report;
	struct rows sampled, at_timeout;
	struct unwinder *unwinder;
	bool is_refreshed;
	ARRAY(struct walked) unnamed;
};

struct stacks *stacks_new(struct trace_report *report)
{
	struct stacks *stacks = xcalloc(1, sizeof *stacks);
	*stacks = (struct stacks){ report, { "sample" }, { "timeout" } };
	return stacks;
}

static struct stack *find_row(struct trace_report *report, struct rows *rows, pid_t pid,
			      const char *text)
{
	scoped_free char *key = xasprintf("%d %s", pid, text);
	if (rows->indexes.count >= STACKS_MAX && !map_get(&rows->indexes, key, strlen(key))) {
		*key = '\0';
		text = OVERFLOW_TEXT;
	}
	struct map_entry *row = map_put(&rows->indexes, key, strlen(key));
	if (!row->value) {
		*array_push(&report->stacks) = (struct stack){ *key ? pid : UNKNOWN, rows->kind, 0,
							       map_intern(&report->strings, text) };
		row->value = (void *)(uintptr_t)report->stacks.count;
	}
	return &report->stacks.items[(uintptr_t)row->value - 1];
}

void stacks_count_samples(struct stacks *stacks, pid_t pid, const char *backtrace, int64_t samples)
{
	find_row(stacks->report, &stacks->sampled, pid, backtrace)->samples += samples;
}

void stacks_name(struct stacks *stacks)
{
	array_each(walked, &stacks->unnamed) {
		unwinder_name(stacks->unwinder, &walked->calls, &walked->backtrace);
		scoped_free char *text = backtrace_text(&walked->backtrace);
		if (*text)
			find_row(stacks->report, &stacks->at_timeout, walked->pid, text)->samples++;
		backtrace_free(&walked->backtrace);
		array_free(&walked->calls);
	}
	array_free(&stacks->unnamed);
}

void stacks_begin_process(struct stacks *stacks, enum naming naming)
{
	stacks_name(stacks);
	unwinder_free(stacks->unwinder);
	stacks->unwinder = unwinder_new(naming);
	stacks->is_refreshed = false;
}

void stacks_walk(struct stacks *stacks, pid_t pid, pid_t tid)
{
	if (!stacks->is_refreshed)
		unwinder_refresh(stacks->unwinder, tid);
	stacks->is_refreshed = true;
	struct walked *walked = array_push(&stacks->unnamed);
	walked->pid = pid;
	unwinder_walk(stacks->unwinder, tid, &walked->calls, &walked->backtrace);
}

void stacks_finish(struct stacks *stacks)
{
	stacks_name(stacks);
	unwinder_free(stacks->unwinder);
	map_free(&stacks->sampled.indexes);
	map_free(&stacks->at_timeout.indexes);
	free(stacks);
}
