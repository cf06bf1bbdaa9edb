#include "run/run_cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"

#define REMOVE_ATTEMPTS 100
#define REMOVE_PAUSE_NS (2 * NS_PER_MS)

int run_cgroup_create(struct run_cgroup *cgroup, int parent_fd, struct error *err)
{
	static unsigned long made;
	*cgroup = (struct run_cgroup){ parent_fd, -1 };
	if (parent_fd < 0)
		return 0;
	snprintf(cgroup->name, sizeof cgroup->name, "%lu", ++made);
	if (mkdirat(parent_fd, cgroup->name, 0755) == 0)
		cgroup->fd = openat(parent_fd, cgroup->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return cgroup->fd < 0 ? error_system(err, "cannot make a cgroup for the run: %m") : 0;
}

void run_cgroup_remove(struct run_cgroup *cgroup)
{
	/* One that stays is the keeper's to remove. */
	for (int attempt = 0; cgroup->fd >= 0 && attempt < REMOVE_ATTEMPTS; attempt++) {
		if (unlinkat(cgroup->parent_fd, cgroup->name, AT_REMOVEDIR) == 0 || errno != EBUSY)
			break;
		write_text_at(cgroup->fd, "cgroup.kill", "1");
		clock_sleep_until(clock_now_ns() + REMOVE_PAUSE_NS);
	}
	close_descriptor(&cgroup->fd);
}
