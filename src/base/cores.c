#include "base/cores.h"

#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <unistd.h>

#include "base/files.h"

int64_t cores_usable(void)
{
	cpu_set_t allowed;
	int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
				? CPU_COUNT(&allowed)
				: sysconf(_SC_NPROCESSORS_ONLN);
	scoped_buffer struct buffer limit = { 0 };
	if (read_file_at(AT_FDCWD, "/sys/fs/cgroup/cpu.max", 64, &limit) < 0)
		return cores;
	char *rest;
	double quota = strtod(buffer_text(&limit), &rest), period = strtod(rest, NULL);
	return quota > 0 && period > 0 ? (int64_t)fmin((double)cores, ceil(quota / period)) : cores;
}
