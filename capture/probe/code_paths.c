#include "capture/probe/code_paths.h"

#include <unistd.h>

#include "base/text.h"

#define MOST_PREFIXES 64

/* Each list ends in NULL. */
static const char *const system_starts[] = {
	"/proc/", "/sys/", "/var/cache/", "/var/db/", "/var/lib/sss/", "/var/run/", "/run/systemd/",
	"/nix/store/", "/gnu/store/", "/snap/", "/dev/tty", "/dev/nvidia",
	/* Memory that processes share. */
	"/memfd:", "/dev/shm/sem.", "/dev/shm/psm_", "/dev/shm/pym-", "/dev/shm/__KMP",
	"/dev/shm/torch_", NULL
};
/* Within /, /usr, /usr/local and the other installations. Some sites keep data elsewhere in /usr.
 */
static const char *const installed_folders[] = {
	"/lib/", "/lib32/", "/lib64/",	    "/libexec/",     "/share/",	       "/include/", "/etc/",
	"/ssl/", "/conf/",  "/conda-meta/", "/x86_64-conda", "/aarch64-conda", NULL
};
static const char *const parts[] = { "/site-packages/",
				     "/dist-packages/",
				     "/__pycache__/",
				     ".dist-info/",
				     ".egg-info/",
				     "/lib/python2",
				     "/lib/python3",
				     "/lib64/python3",
				     "/.pytest_cache/",
				     "/pymp-",
				     "/node_modules/",
				     "/hsperfdata_",
				     "/.julia/compiled/",
				     "/.julia/packages/",
				     "/.config/",
				     "/.aws/",
				     "/.ssh/",
				     "/.ipython/",
				     "/.jupyter/",
				     "/.cache/matplotlib/",
				     "/.cache/fontconfig/",
				     "/.cache/pynwb",
				     ".so.",
				     NULL };
static const char *const endings[] = { ".py",
				       ".pyc",
				       ".pyi",
				       "._pth",
				       ".so",
				       ".jar",
				       ".class",
				       ".js",
				       ".mjs",
				       ".cjs",
				       ".sh",
				       ".R",
				       ".jl",
				       ".pl",
				       ".pm",
				       ".rb",
				       ".pem",
				       ".crt",
				       "/__pycache__",
				       "/pyvenv.cfg",
				       "/pybuilddir.txt",
				       "/Modules/Setup",
				       "/Modules/Setup.local",
				       "/pyproject.toml",
				       "/setup.cfg",
				       "/tox.ini",
				       "pytest.ini",
				       "pytest.toml",
				       "/package.json",
				       "/matplotlibrc",
				       "/.boto",
				       "/.gitconfig",
				       "/.wget-hsts",
				       "/.hotspotrc",
				       NULL };
/* These are data wherever a site keeps them, unless a package has brought them along. */
static const char *const array_endings[] = { ".h5", ".hdf5", ".nwb", ".nxs", ".nc", ".npy", NULL };
static const char *const interpreters[] = {
	"python", "node", "java", "julia", "perl", "ruby", NULL
};

static bool matches_any(const char *text, bool (*matches)(const char *, const char *),
			const char *const *list)
{
	while (*list && !matches(text, *list))
		list++;
	return *list;
}

static bool contains(const char *text, const char *part)
{
	return strstr(text, part);
}

static bool is_within(const char *path, const char *folder)
{
	return text_starts_with(path, folder) && path[strlen(folder)] == '/';
}

static bool is_installed_in(const char *path, const char *prefix)
{
	return is_within(path, prefix) &&
	       matches_any(path + strlen(prefix), text_starts_with, installed_folders);
}

/* Shells look for commands in such folders, and settings are in files such as .curlrc. */
static bool is_command_or_settings(const char *path)
{
	const char *name = strrchr(path, '/');
	if (!name)
		return false;
	bool is_in_bin =
		name - path >= 4 && text_starts_with(name - 3, "bin") && strchr("/s", name[-4]);
	return (is_in_bin && !strchr(name, '.')) || (name[1] == '.' && text_ends_with(name, "rc"));
}

bool code_paths_has(const struct code_paths *paths, const char *path)
{
	if (is_within(path, paths->own_folder) && !is_within(path, paths->scratch_folder))
		return true;
	if (matches_any(path, contains, parts))
		return true;
	if (matches_any(path, text_ends_with, array_endings) || strstr(path, ".zarr/"))
		return false;
	array_each(prefix, &paths->prefixes)
		if (is_installed_in(path, *prefix))
			return true;
	/* A top-level /share is a common place for a cluster's data. */
	return (is_installed_in(path, "") && !is_within(path, "/share")) ||
	       is_installed_in(path, "/usr") || is_installed_in(path, "/usr/local") ||
	       matches_any(path, text_starts_with, system_starts) ||
	       matches_any(path, text_ends_with, endings) || is_command_or_settings(path);
}

bool is_on_search_path(const char *path, const char *search_path)
{
	const char *name = strrchr(path, '/');
	if (!name || strchr(name, '.'))
		return false;
	size_t length = (size_t)(name - path);
	for (const char *next = search_path; *(next += strspn(next, ":"));
	     next += strcspn(next, ":"))
		if (!strncmp(next, path, length) &&
		    strcspn(next, ":") == length + strspn(next + length, "/"))
			return true;
	return false;
}

void code_paths_add_program(struct code_paths *paths, const char *program)
{
	const char *name = strrchr(program, '/');
	if (!name || name - program <= 4 || !text_starts_with(name - 4, "/bin/") ||
	    paths->prefixes.count == MOST_PREFIXES)
		return;
	scoped_free char *prefix = xstrndup(program, (size_t)(name - 4 - program));
	scoped_free char *conda = xasprintf("%s/conda-meta", prefix);
	if (!strlist_has(&paths->prefixes, prefix) &&
	    (matches_any(name + 1, text_starts_with, interpreters) || access(conda, F_OK) == 0))
		strlist_add(&paths->prefixes, prefix);
}

void code_paths_free(struct code_paths *paths)
{
	strlist_free(&paths->prefixes);
}

void path_tidy(char *path)
{
	if (*path != '/')
		return;
	char *out = path;
	for (const char *next = path; *(next += strspn(next, "/"));) {
		size_t length = strcspn(next, "/");
		if (length == 2 && text_starts_with(next, "..")) {
			out = memrchr(path, '/', (size_t)(out - path)) ?: path;
		} else if (length != 1 || *next != '.') {
			*out++ = '/';
			out = (char *)memmove(out, next, length) + length;
		}
		next += length;
	}
	out[out == path] = '\0';
}
