/*
 * Starting other programs. Each start is announced, and a probe in the new program announces
 * itself: one without the other is a program that we cannot see.
 */
#include <alloca.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "capture/probe/library/probe.h"

static bool has_probe(char *const *environment)
{
	bool is_preloaded = false, is_directed = false;
	if (!is_readable(environment) || !is_readable(*environment))
		return false;
	for (; *environment; environment++) {
		if (!strncmp(*environment, "LD_PRELOAD=", strlen("LD_PRELOAD=")))
			is_preloaded = strstr(*environment, PROBE_LIBRARY);
		is_directed |= !strncmp(*environment, PROBE_VARIABLE "=", sizeof PROBE_VARIABLE);
	}
	return is_preloaded && is_directed;
}

#define ON_PATH (-1) /* As a folder: a name without a slash is looked for along PATH. */

#define EXECUTING ((struct record){ .kind = PROBE_EXECUTING })

static void announce(struct record record, int folder, const char *path, char *const *environment)
{
	if (!subjects())
		return;
	is_guest(); /* So that the child of vfork signs with its own pid. */
	children++;
	record.error = has_probe(environment) ? 0 : ENOENT;
	if (!is_readable(path))
		record_text(record, "");
	else if (folder == ON_PATH && !strchr(path, '/'))
		record_text(record, path);
	else
		record_path(record, folder == ON_PATH ? AT_FDCWD : folder, path);
}

static int failed(int result)
{
	if (subjects())
		record_event((struct record){ .kind = PROBE_EXEC_FAILED }, NULL, 0);
	return result;
}

WRAPPER(int, execve, const char *path, char *const *arguments, char *const *environment)
{
	announce(EXECUTING, AT_FDCWD, path, environment);
	return failed(NEXT(execve)(path, arguments, environment));
}

WRAPPER(int, execv, const char *path, char *const *arguments)
{
	announce(EXECUTING, AT_FDCWD, path, environ);
	return failed(NEXT(execv)(path, arguments));
}

WRAPPER(int, execvpe, const char *name, char *const *arguments, char *const *environment)
{
	announce(EXECUTING, ON_PATH, name, environment);
	return failed(NEXT(execvpe)(name, arguments, environment));
}

WRAPPER(int, execvp, const char *name, char *const *arguments)
{
	announce(EXECUTING, ON_PATH, name, environ);
	return failed(NEXT(execvp)(name, arguments));
}

WRAPPER(int, fexecve, int fd, char *const *arguments, char *const *environment)
{
	announce(EXECUTING, fd, "", environment);
	return failed(NEXT(fexecve)(fd, arguments, environment));
}

WRAPPER(int, execveat, int folder, const char *path, char *const *arguments,
	char *const *environment, int flags)
{
	announce(EXECUTING, folder, path, environment);
	if (NEXT(execveat))
		return failed(NEXT(execveat)(folder, path, arguments, environment, flags));
	return failed(
		(int)libc_result(kernel(execveat, folder, path, arguments, environment, flags)));
}

/* A list of arguments cannot be passed on, so `call` gets them as an array. */
#define WRAP_LISTED(name, call)                                                      \
	EXPORTED int wrap_##name(const char *path, char *first, ...) __asm__(#name); \
	int wrap_##name(const char *path, char *first, ...)                          \
	{                                                                            \
		va_list rest;                                                        \
		size_t count = 1;                                                    \
		va_start(rest, first);                                               \
		for (char *next = first; next; next = va_arg(rest, char *))          \
			count++;                                                     \
		va_end(rest);                                                        \
		char **arguments = alloca(count * sizeof *arguments);                \
		va_start(rest, first);                                               \
		for (size_t i = 0; i < count; i++)                                   \
			arguments[i] = i ? va_arg(rest, char *) : first;             \
		int result = call;                                                   \
		va_end(rest);                                                        \
		return result;                                                       \
	}
WRAP_LISTED(execl, wrap_execv(path, arguments))
WRAP_LISTED(execlp, wrap_execvp(path, arguments))
WRAP_LISTED(execle, wrap_execve(path, arguments, va_arg(rest, char **)))

#define WRAP_SPAWN(name, folder)                                                                \
	WRAPPER(int, name, pid_t *out, const char *path, const void *actions,                   \
		const void *attributes, char *const *arguments, char *const *environment)       \
	{                                                                                       \
		pid_t own = 0, *pid = out ?: &own;                                              \
		int64_t start_ns = now_ns();                                                    \
		children++;                                                                     \
		int error = NEXT(name)(pid, path, actions, attributes, arguments, environment); \
		if (!error)                                                                     \
			announce((struct record){ .kind = PROBE_SPAWNED,                        \
						  .pid = *pid,                                  \
						  .start_ns = start_ns },                       \
				 folder, path, environment);                                    \
		return error;                                                                   \
	}
WRAP_SPAWN(posix_spawn, AT_FDCWD)
WRAP_SPAWN(posix_spawnp, ON_PATH)

/* These do not tell the shell's pid, so it is announced only if it will be unseen, and as -1. */
static void announce_shell(void)
{
	children++;
	if (subjects() && !has_probe(environ))
		announce((struct record){ .kind = PROBE_SPAWNED, .pid = -1 }, AT_FDCWD, "/bin/sh",
			 environ);
}

WRAPPER(int, system, const char *command)
{
	announce_shell();
	return NEXT(system)(command);
}

WRAPPER(FILE *, popen, const char *command, const char *mode)
{
	announce_shell();
	return NEXT(popen)(command, mode);
}
