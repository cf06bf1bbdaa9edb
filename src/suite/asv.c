#include "suite/asv.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/child.h"
#include "base/files.h"
#include "base/install.h"
#include "base/text.h"

#define DESCRIPTION_MAX_BYTES (64 << 20)

bool asv_is_configuration(const char *path)
{
	scoped_json_file struct json_file file = { 0 };
	struct error ignored;
	struct stat info; /* A pipe can be read only once. */
	return stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
	       json_file_read(&file, path, SUITE_MAX_BYTES, &ignored) == 0 &&
	       !json_get(file.root, "cases") &&
	       (json_get(file.root, "repo") || json_get(file.root, "benchmark_dir") ||
		json_get(file.root, "project"));
}

/* Whatever goes wrong in Python, such as a failed import, is told on stderr as Python tells it. */
static int describe(const struct json_file *configuration, struct buffer *text, struct error *err)
{
	scoped_strlist struct strlist command = { 0 };
	scoped_strlist struct strlist variables = { 0 };
	scoped_free char *path = xstrdup(configuration->path);
	scoped_free char *cases = install_cases_path();
	const char *own = text_or_empty(getenv("PYTHONPATH"));
	strlist_adopt(&variables,
		      xasprintf("PYTHONPATH=%s%s%s/python", own, *own ? ":" : "", cases));
	strlist_add(&command, suite_python());
	strlist_split(&command, "-m netbench_asv describe", ' ');
	strlist_add(&command, dirname(path));
	strlist_adopt(&command, json_print(configuration->root));

	scoped_fd int fd = -1;
	pid_t pid = child_start(&command, (struct child_options){ &variables }, &fd, err);
	if (pid < 0)
		return -1;
	bool is_too_long = read_all(fd, DESCRIPTION_MAX_BYTES, text) < 0 && errno == EFBIG;
	if (is_too_long)
		kill(pid, SIGKILL);
	int code = child_wait(pid);
	if (is_too_long)
		return error_input(
			err,
			"the benchmarks of %s and their parameters take more than %d MiB to list; give large values a shorter repr",
			configuration->path, DESCRIPTION_MAX_BYTES >> 20);
	if (code != 0)
		return error_input(
			err,
			"cannot list the benchmarks of %s: %s ended with code %d, for the reason above",
			configuration->path, suite_python(), code);
	return 0;
}

struct suite *asv_read(struct suite_list *suites, const char *path, struct error *err)
{
	scoped_json_file struct json_file configuration = { 0 };
	scoped_buffer struct buffer text = { 0 };
	if (json_file_read(&configuration, path, SUITE_MAX_BYTES, err) < 0 ||
	    describe(&configuration, &text, err) < 0)
		return NULL;
	return suite_parse(suites, path, buffer_text(&text), err);
}
