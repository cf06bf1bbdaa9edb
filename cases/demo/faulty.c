/*
 * The demo's faulty reader. It reads correctly and then crashes at exit, as an HDF5 reader does
 * when the library's exit handler calls back into an interpreter that is already gone.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct file_driver {
	void (*close_file)(const char *name);
};

static struct file_driver *volatile driver;
static const char *cached_file;

static void forget_file(const char *name)
{
	(void)name;
}

static void close_cached_files(void)
{
	driver->close_file(cached_file); /* The driver was shut down first. */
	cached_file = NULL;
}

int main(int argc, char **argv)
{
	static struct file_driver http_driver = { forget_file };
	if (argc < 2) {
		fputs("Usage: netbench-faulty READER_COMMAND...\n", stderr);
		return 2;
	}
	driver = &http_driver;
	cached_file = argv[argc - 1];
	atexit(close_cached_files);

	int status = 0;
	pid_t reader = fork();
	if (reader == 0) {
		execv(argv[1], argv + 1);
		_exit(127);
	}
	if (reader < 0 || waitpid(reader, &status, 0) < 0 || status != 0)
		return 1;
	driver = NULL;
	return 0;
}
