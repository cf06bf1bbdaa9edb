#include "process/python_files.h"

#include <unistd.h>

#include "base/install.h"
#include "base/text.h"

static const char *after(const char *path, const char *part)
{
	const char *at = strstr(path, part);
	return at ? at + strlen(part) : NULL;
}

const char *python_file_in_packages(const char *path)
{
	const char *within = after(path, "/site-packages/");
	return within ? within : after(path, "/dist-packages/");
}

const char *python_file_in_standard_library(const char *path)
{
	const char *version = after(path, "/lib/python3");
	if (!version)
		version = after(path, "/lib64/python3");
	return version && !python_file_in_packages(path) ? after(version, "/") : NULL;
}

bool python_file_is_standard(const char *path)
{
	return text_starts_with(path, "<frozen ") || python_file_in_standard_library(path);
}

/* pip puts such a script beside the interpreter: bin/pytest. */
static bool is_launcher(const char *path)
{
	const char *name = basename(path);
	scoped_free char *folder = xstrndup(path, (size_t)(name - path));
	scoped_free char *interpreter = xasprintf("%spython3", folder);
	return text_ends_with(folder, "/bin/") && access(interpreter, F_OK) == 0;
}

static bool is_netbenchs(const char *path)
{
	scoped_free char *cases = install_cases_path();
	scoped_free char *folder = xasprintf("%s/python/", cases);
	return text_starts_with(path, folder);
}

bool python_file_is_users(const char *path)
{
	/* Code that Python makes for itself has names such as "<string>" and "__init__". */
	bool is_file = *path == '/' || text_ends_with(path, ".py");
	return is_file && !python_file_in_packages(path) && !python_file_is_standard(path) &&
	       !is_launcher(path) && !is_netbenchs(path);
}
