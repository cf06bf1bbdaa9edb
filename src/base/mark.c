#include "base/mark.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "base/clock.h"
#include "base/files.h"

void mark(const char *format, ...)
{
	const char *path = getenv("NETBENCH_MARKS");
	/* Without O_NONBLOCK, opening would hang once netbench is gone. */
	scoped_fd int fd = path ? open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC) : -1;
	if (fd < 0)
		return;
	fcntl(fd, F_SETFL, O_APPEND);

	char line[PIPE_BUF]; /* Up to this size, lines of several writers never mix. */
	size_t stamp = (size_t)snprintf(line, sizeof line, "@%" PRId64 " ", clock_now_ns());
	va_list args;
	va_start(args, format);
	vsnprintf(line + stamp, sizeof line - stamp, format, args);
	va_end(args);
	for (char *newline = line; (newline = strchr(newline, '\n'));)
		*newline = ' ';
	size_t length = strlen(line);
	line[length] = '\n';
	write_all(fd, line, length + 1);
}
