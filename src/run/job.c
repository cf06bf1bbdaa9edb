#include "run/job.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/messages.h"
#include "run/wakeup.h"

#define TICK_NS (100 * NS_PER_MS)
#define GRACE_NS NS_PER_S
#define KILL_PATIENCE_NS (10 * NS_PER_S) /* A process can be stuck in the kernel, as on NFS. */
#define LOST_PATIENCE_NS (200 * NS_PER_MS)
#define LONGEST_TIMEOUT_S 1e9

int job_start(struct job *job, struct job_context *context, const struct strlist *command,
	      const struct strlist *environment, int first_output, int cgroup_fd, struct error *err)
{
	*job = (struct job){ .context = context };
	if (wakeup_fd() < 0)
		return error_system(err, "cannot wait for signals: %m");
	struct output *outputs = &context->outputs[first_output];
	for (int i = 0; i < 2; i++)
		if (outputs[i].read_fd < 0 &&
		    output_open(&outputs[i], context->options->show_output ? messages_write : NULL,
				err) < 0)
			return -1;

	const char *name = command->items[0];
	scoped_free char *found = find_program(name, strlist_get(environment, "PATH"));
	struct guard_order order = {
		.program = found ? found : "", /* Which exec does not find either. */
		.arguments = command->items,
		.environment = environment->items,
		.stdout_fd = outputs[0].write_fd,
		.stderr_fd = outputs[1].write_fd,
		.cgroup_fd = cgroup_fd,
	};
	return guard_start(&job->guard, &order, err);
}

/* Returns when the next one is due. */
static int64_t tick(struct job_context *context)
{
	if (clock_now_ns() >= context->next_tick_ns) {
		if (context->options->on_tick)
			context->options->on_tick(context->options->user);
		context->next_tick_ns = clock_now_ns() + TICK_NS;
	}
	return context->next_tick_ns;
}

static void note_ended_processes(struct job *job)
{
	job->largest_ended_rss_bytes = MAX(job->guard.report.largest_rss_bytes,
					   job->watch ? watch_largest_rss_bytes(job->watch) : 0);
}

void job_turn(struct job *job, int64_t until_ns, int also_fd)
{
	enum { WAKEUP = OUTPUT_COUNT, GUARD, ALSO, WAIT_COUNT };
	struct pollfd waits[WAIT_COUNT] = {
		[WAKEUP] = { wakeup_fd(), POLLIN, 0 },
		[GUARD] = { job->guard.lost ? -1 : job->guard.socket_fd, POLLIN, 0 },
		[ALSO] = { also_fd, POLLIN, 0 },
	};
	for (int i = 0; i < OUTPUT_COUNT; i++)
		waits[i] = (struct pollfd){ job->context->outputs[i].read_fd, POLLIN, 0 };
	int64_t tick_ns = tick(job->context);
	int64_t wait_ns = job->has_events ? 0 : MIN(until_ns, tick_ns) - clock_now_ns();
	struct timespec wait = { .tv_nsec = MAX(wait_ns, 0) };
	bool signalled = ppoll(waits, WAIT_COUNT, &wait, NULL) < 0 || waits[WAKEUP].revents;

	if (signalled)
		wakeup_clear();
	if (job->watch && (signalled || job->has_events))
		job->has_events = watch_poll(job->watch);
	if (waits[GUARD].revents)
		guard_read(&job->guard);
	for (int i = 0; i < OUTPUT_COUNT; i++)
		if (waits[i].revents)
			output_read(&job->context->outputs[i]);
	note_ended_processes(job);
}

bool job_has_exited(const struct job *job)
{
	return job->guard.report.exit_ns || job->guard.lost;
}

void job_list_tree(struct job *job)
{
	if (job->guard.report.tree_is_gone)
		job->tree.count = 0;
	else if (!job->guard.lost) {
		struct process_list now = { 0 };
		procfs_list_tree(job->guard.pid, &now);
		/* A guard that has just been killed has no children, yet they live. */
		guard_read(&job->guard);
		free(job->guard.lost ? now.items : job->tree.items);
		if (!job->guard.lost)
			job->tree = now;
	}
}

void job_update_tree(struct job *job)
{
	if (!job->watch || !job->tree.count || job_has_exited(job) ||
	    job->turnover_listed != watch_turnover(job->watch))
		job_list_tree(job);
	job->turnover_listed = job->watch ? watch_turnover(job->watch) : 0;
}

static void signal_tree(struct job *job, int signal)
{
	job_list_tree(job);
	array_each(process, &job->tree)
		kill(process->pid, signal);
}

static void await_tree(struct job *job, int64_t patience_ns)
{
	int64_t until_ns = clock_now_ns() + patience_ns;
	while (!job->guard.report.tree_is_gone && !job->guard.lost && clock_now_ns() < until_ns)
		job_turn(job, until_ns, -1);
}

/* Without the guard, the best that is left: the command's group, and whoever was seen last. */
static void end_unguarded(struct job *job)
{
	int64_t until_ns = clock_now_ns() + LOST_PATIENCE_NS;
	if (!job->guard.report.exit_ns)
		kill(-job->guard.report.command_pid, SIGKILL);
	signal_tree(job, SIGKILL);
	while (job->watch && clock_now_ns() < until_ns) /* Tracees need our leave to die. */
		job_turn(job, until_ns, -1);
}

static int64_t last_kill_ns(const struct job *job)
{
	int status = job->guard.report.wait_status;
	bool killed = WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL
					  : WEXITSTATUS(status) == 128 + SIGKILL;
	return MAX(killed ? job->guard.report.exit_ns : 0,
		   job->watch ? watch_last_kill_ns(job->watch) : 0);
}

void job_end(struct job *job, bool gently)
{
	if (!job->guard.pid)
		return;
	if (job->watch)
		watch_expect_deaths(job->watch);
	guard_read(&job->guard);
	if (gently && !job->guard.lost) {
		signal_tree(job, SIGTERM);
		signal_tree(job, SIGCONT);
		await_tree(job, GRACE_NS);
	}
	job->outside_kill_ns = last_kill_ns(job);
	if (!job->guard.report.tree_is_gone && !job->guard.lost) {
		signal_tree(job, SIGKILL);
		guard_kill_tree(&job->guard);
		await_tree(job, KILL_PATIENCE_NS);
	}
	if (job->guard.lost)
		end_unguarded(job);
	else if (!job->guard.report.tree_is_gone)
		warn_user(
			"a process of the case is still alive after SIGKILL; continuing without it");
	note_ended_processes(job);
	guard_close(&job->guard);
	array_free(&job->tree);
}

char *job_take_tail(struct job_context *context, int which)
{
	output_drain(&context->outputs[which]);
	return output_take_tail(&context->outputs[which]);
}

int64_t job_deadline_ns(double timeout_s)
{
	return timeout_s > 0 && timeout_s < LONGEST_TIMEOUT_S
		       ? clock_now_ns() + ns_from_seconds(timeout_s)
		       : INT64_MAX;
}
