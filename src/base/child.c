#include "base/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define OUTPUT_KEPT_BYTES 16384

/* The capture thread may hold any lock at the fork, so this makes only system calls. */
static _Noreturn void become(const char *program, char **argv, char **envp,
			     struct child_options options, int output_fd, pid_t parent)
{
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGPIPE, SIG_DFL);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != parent)
		_exit(EXIT_CANNOT);
	if (options.own_group)
		setpgid(0, 0);
	if (output_fd >= 0) {
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(output_fd, STDOUT_FILENO);
		if (options.merge_stderr)
			dup2(output_fd, STDERR_FILENO);
	}
	execve(program, argv, envp);
	_exit(126);
}

pid_t child_start(const struct strlist *command, struct child_options options, int *output_fd,
		  struct error *err)
{
	scoped_strlist struct strlist environment = { 0 };
	for (char **variable = environ; *variable; variable++)
		strlist_add(&environment, *variable);
	if (options.variables)
		strlist_set_all(&environment, options.variables);
	scoped_free char *program =
		find_program(command->items[0], strlist_get(&environment, "PATH"));
	if (!program)
		return error_input(err, "cannot find %s; install it, or correct PATH",
				   command->items[0]);

	int ends[2] = { -1, -1 };
	if (output_fd && pipe2(ends, O_CLOEXEC) < 0)
		return error_system(err, "cannot start %s: %m", program);
	scoped_fd int read_end = ends[0];
	scoped_fd int write_end = ends[1];
	fflush(stdout);
	pid_t parent = getpid(), pid = fork();
	if (pid == 0)
		become(program, command->items, environment.items, options, write_end, parent);
	if (pid < 0)
		return error_system(err, "cannot start %s: %m", program);
	if (output_fd) {
		*output_fd = read_end;
		read_end = -1;
	}
	return pid;
}

int child_wait(pid_t pid)
{
	int status = 0;
	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return EXIT_CANNOT;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int child_run(const struct strlist *command, struct child_options options, struct buffer *output,
	      struct error *err)
{
	scoped_fd int fd = -1;
	pid_t pid = child_start(command, options, output ? &fd : NULL, err);
	if (pid < 0)
		return -1;
	while (output && read_all(fd, OUTPUT_KEPT_BYTES, output) < 0 && errno == EFBIG)
		buffer_drop_front(output, output->length - OUTPUT_KEPT_BYTES);
	return child_wait(pid);
}

const char *child_last_line(struct buffer *output)
{
	while (output->length && strchr(" \r\n", output->data[output->length - 1]))
		buffer_set_length(output, output->length - 1);
	const char *text = buffer_text(output), *newline = strrchr(text, '\n');
	const char *line = newline ? newline + 1 : text;
	return text_starts_with(line, "netbench: ") ? line + strlen("netbench: ") : line;
}
