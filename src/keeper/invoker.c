#include "keeper/invoker.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/files.h"
#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"

#define MOST_ANCESTORS 64
#define SUDO_UMASK 022 /* What sudo adds to the user's. */
#define MOST_PROC_FILE_BYTES (16 << 20)

struct process_status {
	bool is_sudo;
	long parent, real_uid, umask; /* -1 if the kernel does not say. */
};

static long status_number(const struct buffer *status, const char *label, int base)
{
	const char *line = strstr(buffer_text(status), label);
	return line ? strtol(line + strlen(label), NULL, base) : -1;
}

/* Where both implementations are installed, each also has a name of its own. */
static bool is_sudo(const char *status)
{
	return text_starts_with(status, "Name:\tsudo\n") ||
	       text_starts_with(status, "Name:\tsudo.ws\n") ||
	       text_starts_with(status, "Name:\tsudo-rs\n");
}

/* Returns its folder in /proc, which stays tied to this very process, or -1. */
static int open_process(long pid, struct process_status *process)
{
	scoped_buffer struct buffer status = { 0 };
	scoped_free char *path = xasprintf("/proc/%ld", pid);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd >= 0 && read_file_at(fd, "status", MOST_PROC_FILE_BYTES, &status) < 0)
		close_descriptor(&fd);
	*process = (struct process_status){
		.is_sudo = is_sudo(buffer_text(&status)),
		.parent = status_number(&status, "\nPPid:", 10),
		.real_uid = status_number(&status, "\nUid:", 10),
		.umask = status_number(&status, "\nUmask:", 8),
	};
	return fd;
}

/*
 * sudo cleans the environment that it passes on, but /proc still has the one that it was given.
 * That is taken only from the nearest sudo, and only if nothing but root's processes stand between
 * here and one of the user's: a sudo further up may have been typed by someone else.
 */
static void find_environment(struct invoker *invoker)
{
	scoped_fd int sudo_fd = -1;
	struct process_status process = { .parent = getppid() };
	bool reached_user = false;
	for (int depth = 0; depth < MOST_ANCESTORS; depth++) {
		pid_t pid = (pid_t)process.parent;
		scoped_fd int fd = open_process(pid, &process);
		if (depth == 0)
			invoker->parent_is_sudo = process.is_sudo;
		if (process.is_sudo && sudo_fd < 0)
			sudo_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
		bool is_users = sudo_fd >= 0 && process.real_uid == (long)invoker->uid;
		reached_user = reached_user || is_users;
		if (is_users && !process.is_sudo) {
			invoker->shell = pid;
			invoker->shell_umask = process.umask;
		}
		if (is_users ? !process.is_sudo : process.real_uid != 0)
			break;
	}
	if (reached_user &&
	    (read_file_at(sudo_fd, "environ", MOST_PROC_FILE_BYTES, &invoker->environment) < 0 ||
	     read_file_at(sudo_fd, "cmdline", MOST_PROC_FILE_BYTES, &invoker->sudo_words) < 0))
		buffer_free(&invoker->environment);
}

static bool parse_id(const char *text, unsigned *id)
{
	int64_t value;
	if (!text || !parse_integer(text, &value) || value < 0 || value >= UINT32_MAX)
		return false;
	*id = (unsigned)value;
	return true;
}

int invoker_identify(struct invoker *invoker, struct error *err)
{
	*invoker = (struct invoker){ .shell_umask = -1 };
	if (getuid() != 0)
		return error_system(err, "netbench must not be set-user-ID; run it with sudo");
	if (!getenv("SUDO_UID"))
		return 0;
	if (!parse_id(getenv("SUDO_UID"), &invoker->uid) ||
	    !parse_id(getenv("SUDO_GID"), &invoker->gid))
		return error_input(err, "SUDO_UID and SUDO_GID do not name a user; "
					"leave them to sudo, or unset them to stay root");
	find_environment(invoker);
	return 0;
}

static int set_capabilities(uint32_t mask)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2] = { { .effective = mask, .permitted = mask } };
	return (int)syscall(SYS_capset, &header, sets);
}

int invoker_become(const struct invoker *invoker, bool keep_priority_right, struct error *err)
{
	uid_t uid = invoker->uid;
	gid_t gid = invoker->gid;
	if (uid == 0)
		return 0;
	const struct passwd *account = getpwuid(uid);
	if ((account ? initgroups(account->pw_name, gid) : setgroups(1, &gid)) < 0 ||
	    setresgid(gid, gid, gid) < 0 || prctl(PR_SET_KEEPCAPS, keep_priority_right) < 0 ||
	    setresuid(uid, uid, uid) < 0 || prctl(PR_SET_KEEPCAPS, 0) < 0)
		return error_system(err, "cannot become user %u: %m", uid);
	/* A container may not have CAP_SYS_NICE to keep. */
	bool kept = keep_priority_right && set_capabilities(1U << CAP_SYS_NICE) == 0;
	/* Not dumpable, or the user could attach a debugger and take the capture's descriptor. */
	if ((!kept && set_capabilities(0) < 0) || prctl(PR_SET_DUMPABLE, 0) < 0)
		return error_system(err, "cannot give up root's capabilities: %m");
	return 0;
}

void invoker_give_up_priority_right(void)
{
	if (geteuid() != 0)
		set_capabilities(0);
}

/* Whether sudo describes root, or itself, with this NAME=VALUE. */
static bool is_made_by_sudo(const char *variable)
{
	static const char *const starts[] = { "SUDO_", "HOME=",	 "LOGNAME=", "MAIL=",
					      "PATH=", "SHELL=", "USER=",    "TERM=unknown" };
	for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
		if (text_starts_with(variable, starts[i]))
			return true;
	return false;
}

/* Where the user's own environment is out of reach, at least it must not describe root. */
static void describe_account(uid_t uid)
{
	const struct passwd *account = getpwuid(uid);
	if (!account)
		return;
	setenv("HOME", account->pw_dir, 1);
	setenv("LOGNAME", account->pw_name, 1);
	setenv("SHELL", account->pw_shell, 1);
	setenv("USER", account->pw_name, 1);
	unsetenv("MAIL");
}

/* The shell that started sudo is only a witness: believe it if it explains the present mask. */
static void restore_umask(long shell_umask)
{
	mode_t present = umask(0);
	umask((shell_umask | SUDO_UMASK) == (long)present ? (mode_t)shell_umask : present);
}

/* sudo and PAM reset these, so a program could fail only under sudo. This needs no privilege. */
static void restore_limits(pid_t shell)
{
	static const int resources[] = { RLIMIT_STACK, RLIMIT_NOFILE };
	for (size_t i = 0; shell && i < ARRAY_LENGTH(resources); i++) {
		struct rlimit before, now;
		if (prlimit(shell, resources[i], NULL, &before) < 0 ||
		    getrlimit(resources[i], &now) < 0 || before.rlim_cur <= now.rlim_cur)
			continue;
		now.rlim_cur = before.rlim_cur < now.rlim_max ? before.rlim_cur : now.rlim_max;
		setrlimit(resources[i], &now);
	}
}

/* Whether the user set it after sudo, rather than PAM from /etc/environment. */
static bool is_users_own(const struct invoker *invoker, const char *variable)
{
	const struct buffer *words = &invoker->sudo_words;
	return !invoker->parent_is_sudo ||
	       memmem(buffer_text(words), words->length, variable, strlen(variable) + 1);
}

static void set_variable(const char *variable, bool overwrite)
{
	const char *equals = strchr(variable, '=');
	if (!equals)
		return;
	scoped_free char *name = xstrndup(variable, (size_t)(equals - variable));
	setenv(name, equals + 1, overwrite);
}

void invoker_restore_environment(const struct invoker *invoker)
{
	const struct buffer *before = &invoker->environment;
	restore_umask(invoker->shell_umask);
	restore_limits(invoker->shell);
	if (!before->length) {
		if (invoker->uid != 0)
			describe_account(invoker->uid);
		return;
	}
	/* `sudo NAME=VALUE netbench` puts NAME only in our own environment. */
	scoped_strlist struct strlist added = { 0 };
	for (char **variable = environ; *variable; variable++)
		if (!is_made_by_sudo(*variable))
			strlist_add(&added, *variable);
	clearenv();
	for (size_t at = 0; at < before->length; at += strlen(before->data + at) + 1)
		set_variable(before->data + at, true);
	array_each(variable, &added)
		set_variable(*variable, is_users_own(invoker, *variable));
}

void invoker_free(struct invoker *invoker)
{
	buffer_free(&invoker->sudo_words);
	buffer_free(&invoker->environment);
}
