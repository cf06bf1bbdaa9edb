#include "run/measure.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/files.h"
#include "record/join.h"
#include "run/answer.h"
#include "run/environment.h"
#include "run/explain.h"
#include "run/run_cgroup.h"
#include "run/status.h"
#include "run/supervise.h"

/* Our own end is open for writing too, so that the FIFO never reads as ended. */
static int open_marks(const char *path, struct error *err)
{
	scoped_free char *answers = xasprintf("%s" ANSWERS_SUFFIX, path);
	if (make_folders(answers, 0700) < 0)
		return error_system(err, "cannot make %s: %m", answers);
	remove_tree(path);
	int fd = mkfifo(path, 0600) < 0 ? -1 : open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return fd < 0 ? error_system(err, "cannot make the FIFO %s: %m", path) : fd;
}

static int begin_capture(const struct runner_options *options, const struct planned_run *run,
			 struct error *err)
{
	if (workspace_write(options->workspace->case_keylog, "", 0) < 0)
		return error_system(err, "cannot write %s: %m", options->workspace->case_keylog);
	return options->capture->begin_run(options->capture, run, err);
}

int measure_command(struct job_context *context, const struct planned_run *run,
		    struct result *result, struct error *err)
{
	const struct runner_options *options = context->options;
	scoped_fd int marks_fd = open_marks(options->workspace->marks, err);
	__attribute__((cleanup(run_cgroup_remove))) struct run_cgroup cgroup = { -1, -1 };
	if (marks_fd < 0 || run_cgroup_create(&cgroup, options->runs_cgroup_fd, err) < 0 ||
	    (options->capture && begin_capture(options, run, err) < 0))
		return -1;

	scoped_run_parts struct run_parts parts;
	struct supervision order = { context, run, result->run_id, marks_fd, cgroup.fd };
	run_parts_init(&parts);
	int status = supervise_command(&order, &parts, err);
	if (options->capture)
		environment_hand_back_keys(run, options->workspace);
	if (!parts.command.pid)
		return status;

	struct outcome outcome = status_decide(&parts, run);
	result_join_parts(result, &parts, &outcome);
	if (outcome.status == STATUS_FAILED && !options->no_backtrace &&
	    explain_blames_tracing(parts.command.stderr_tail))
		warn_user(
			"sudo, gdb and strace cannot work while netbench traces the case for crashes; pass --no-backtrace");
	return status;
}
