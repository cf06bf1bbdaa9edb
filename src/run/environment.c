#include "run/environment.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/install.h"
#include "base/steering.h"
#include "base/text.h"
#include "capture/preload.h"
#include "run/trust.h"

#define LOOPBACK_HOSTS "127.0.0.1,localhost"
#define KEYLOG_MAX_BYTES (256 << 20)

/* After the user's own value, which so keeps its precedence. */
static void extend(struct strlist *environment, const char *name, const char *separator,
		   const char *addition)
{
	const char *own = strlist_get(environment, name);
	scoped_free char *value =
		own && *own ? xasprintf("%s%s%s", own, separator, addition) : xstrdup(addition);
	strlist_set(environment, name, value);
}

static void bypass_proxies(struct strlist *environment)
{
	/* Clients differ in which they read first, so one that is missing follows the other. */
	static const char *const names[] = { "no_proxy", "NO_PROXY" };
	for (int i = 0; i < 2; i++) {
		const char *other = strlist_get(environment, names[!i]);
		if (other && !strlist_get(environment, names[i]))
			strlist_set(environment, names[i], other);
	}
	for (int i = 0; i < 2; i++)
		if (!text_equal(strlist_get(environment, names[i]), "*"))
			extend(environment, names[i], ",", LOOPBACK_HOSTS);
}

void environment_for_setup(const struct planned_run *run, const struct workspace *workspace,
			   struct strlist *environment)
{
	for (char **variable = environ; variable && *variable; variable++)
		strlist_add(environment, *variable);
	strlist_set_all(environment, &run->env);

	scoped_free char *cases = install_cases_path();
	scoped_free char *python = xasprintf("%s/python", cases);
	extend(environment, "PYTHONPATH", ":", python);
	if (!strlist_get(environment, "PYTHONFAULTHANDLER"))
		strlist_set(environment, "PYTHONFAULTHANDLER", "1");
	if (run->origin_port || run->origin_ca_file)
		bypass_proxies(environment);
	if (!run->origin_ca_file)
		return;
	scoped_free char *java_option =
		trust_authority(run->origin_ca_file, workspace, environment);
	if (java_option)
		extend(environment, "JAVA_TOOL_OPTIONS", " ", java_option);
}

static void preload_probe(const struct workspace *workspace, struct strlist *environment)
{
	scoped_free char *library = install_helper_path(PROBE_LIBRARY);
	if (access(library, R_OK) < 0)
		return;
	/* The loader splits LD_PRELOAD at these, and knows no quoting. */
	scoped_free char *link = xasprintf("%s/" PROBE_LIBRARY, workspace->folder);
	const char *path = strpbrk(library, " :") ? link : library;
	if (strpbrk(path, " :") ||
	    (path == link && access(link, R_OK) < 0 && symlink(library, link) < 0))
		return;
	extend(environment, "LD_PRELOAD", ":", path);
	/* GCC's AddressSanitizer refuses to start behind any preloaded library. */
	extend(environment, "ASAN_OPTIONS", ":", "verify_asan_link_order=0");
}

/* NODE_OPTIONS knows double quotes, and backslashes within them. */
static char *node_keylog_option(const char *path)
{
	scoped_free char *doubled = text_replace(path, "\\", "\\\\");
	scoped_free char *escaped = text_replace(doubled, "\"", "\\\"");
	return xasprintf("\"--tls-keylog=%s\"", escaped);
}

/* The probe steers the programs that it sees, and the proxy variables steer the others. */
static void steer_to_mirror(const struct planned_run *run, struct strlist *environment)
{
	static const char *const names[] = { "http_proxy", "https_proxy", "all_proxy",
					     "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY" };
	scoped_free char *proxy = xasprintf("http://127.0.0.1:%d", run->origin_port);
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++)
		strlist_set(environment, names[i], proxy);
	/* Only the probe can tell the case's own servers from others on this machine. */
	strlist_set(environment, "no_proxy", LOOPBACK_HOSTS);
	strlist_set(environment, "NO_PROXY", LOOPBACK_HOSTS);
	strlist_set(environment, STEERING_VARIABLE, run->steering_path);
}

void environment_for_command(const struct planned_run *run, const struct runner_options *options,
			     struct strlist *environment)
{
	const struct workspace *workspace = options->workspace;
	environment_for_setup(run, workspace, environment);
	strlist_set(environment, "NETBENCH_MARKS", workspace->marks);
	/* LeakSanitizer traces its own process at exit, and fails it if we already do. */
	if (!options->no_backtrace)
		extend(environment, "LSAN_OPTIONS", ":", "detect_leaks=0");
	if (run->steering_path)
		steer_to_mirror(run, environment);
	if (run->steering_path || options->capture)
		preload_probe(workspace, environment);
	if (!options->capture)
		return;
	scoped_free char *node_option = node_keylog_option(workspace->case_keylog);
	strlist_set(environment, "SSLKEYLOGFILE", workspace->case_keylog);
	extend(environment, "NODE_OPTIONS", " ", node_option);
	if (options->capture->probe_setting)
		strlist_set(environment, PROBE_VARIABLE, options->capture->probe_setting);
}

void environment_hand_back_keys(const struct planned_run *run, const struct workspace *workspace)
{
	const char *path = strlist_get(&run->env, "SSLKEYLOGFILE");
	scoped_buffer struct buffer keys = { 0 };
	if (!path)
		path = getenv("SSLKEYLOGFILE");
	if (!path || !*path ||
	    read_file_at(AT_FDCWD, workspace->case_keylog, KEYLOG_MAX_BYTES, &keys) < 0 ||
	    !keys.length)
		return;
	scoped_fd int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0600);
	if (fd < 0 || write_all(fd, keys.data, keys.length) < 0)
		warn_user("cannot add the run's keys to SSLKEYLOGFILE, %s: %m", path);
}

void runner_case_variables(const struct planned_run *run, const struct workspace *workspace,
			   struct strlist *variables)
{
	scoped_strlist struct strlist environment = { 0 };
	environment_for_setup(run, workspace, &environment);
	if (run->steering_path) {
		steer_to_mirror(run, &environment);
		preload_probe(workspace, &environment);
	}
	array_each(variable, &environment) {
		bool inherited = false;
		for (char **own = environ; own && *own && !inherited; own++)
			inherited = text_equal(*own, *variable);
		if (!inherited || strlist_has(&run->env, *variable))
			strlist_add(variables, *variable);
	}
}
