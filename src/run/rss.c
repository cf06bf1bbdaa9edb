/*
 * For one process the kernel keeps the exact peak. For several, the sum of their sizes is cheap but
 * counts a page shared by fork once for each. Proportional sizes are right, but reading them walks
 * the page tables and stalls the process for milliseconds. So those are read seldom, only when the
 * sum says that a new peak is possible or the processes have changed, and carried forward by the
 * growth of anonymous memory.
 */
#include "run/rss.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/map.h"
#include "record/parts.h"

#define MIB (INT64_C(1) << 20)
#define NOTABLE_GROWTH_BYTES (16 * MIB) /* On top of a tenth. */
#define REST_PER_WORK 50
#define VMSTAT_MAX_BYTES 65536

struct sizes {
	pid_t pid;
	int64_t anonymous_bytes, shared_bytes, file_bytes, peak_bytes, virtual_bytes;
};

struct census {
	ARRAY(struct sizes) processes;
	uint64_t members;
	int64_t anonymous_bytes, summed_bytes, largest_bytes, runtime_bytes;
	int64_t file_bytes; /* The largest one's: mostly libraries, which the others share. */
};

static int64_t kib_field(const struct procfs_text *text, const char *key)
{
	return MAX(procfs_number(text->text, key), 0) * 1024;
}

/* All but the id are 0 for a process that has ended. */
static struct sizes read_sizes(pid_t pid)
{
	struct procfs_text status;
	procfs_read(pid, "status", &status);
	return (struct sizes){ pid,
			       kib_field(&status, "RssAnon:"),
			       kib_field(&status, "RssShmem:"),
			       kib_field(&status, "RssFile:"),
			       kib_field(&status, "VmHWM:"),
			       kib_field(&status, "VmSize:") };
}

/* Between vfork and exec a child is its parent's memory under another id. */
static bool borrows_memory(const struct census *census, const struct sizes *child, pid_t parent)
{
	array_each(sizes, &census->processes) {
		if (sizes->pid != parent)
			continue;
		long order = syscall(SYS_kcmp, parent, child->pid, KCMP_VM, 0, 0);
		return order == 0 || (order < 0 && sizes->virtual_bytes == child->virtual_bytes &&
				      sizes->file_bytes == child->file_bytes);
	}
	return false;
}

static void take_census(struct census *census, const struct process_list *tree)
{
	array_each(process, tree) {
		struct sizes sizes = read_sizes(process->pid);
		if (!sizes.peak_bytes || borrows_memory(census, &sizes, process->parent))
			continue;
		*array_push(&census->processes) = sizes;
		census->members = hash_bytes(&sizes.pid, sizeof sizes.pid, census->members);
		census->anonymous_bytes += sizes.anonymous_bytes;
		census->summed_bytes += sizes.anonymous_bytes + sizes.shared_bytes;
		int64_t bytes = sizes.anonymous_bytes + sizes.shared_bytes + sizes.file_bytes;
		census->largest_bytes = MAX(census->largest_bytes, bytes);
		census->runtime_bytes += MIN(bytes, RUNTIME_BYTES);
		census->file_bytes = MAX(census->file_bytes, sizes.file_bytes);
	}
}

static int64_t proportional_bytes(const struct sizes *sizes)
{
	struct procfs_text rollup;
	/* One that hides its pages from us, as a setuid program does, has none from a fork. */
	if (!procfs_read(sizes->pid, "smaps_rollup", &rollup))
		return sizes->anonymous_bytes + sizes->shared_bytes;
	return kib_field(&rollup, "Pss_Anon:") + kib_field(&rollup, "Pss_Shmem:");
}

static void count_pages_once(struct rss_meter *meter, const struct census *census)
{
	int64_t start_ns = clock_now_ns(), once_bytes = 0, anonymous_bytes = 0;
	array_each(sizes, &census->processes)
		once_bytes += proportional_bytes(sizes);
	/* What a process gave up meanwhile may have been counted again as its relatives' share. */
	array_each(sizes, &census->processes) {
		struct sizes now = read_sizes(sizes->pid);
		int64_t change_bytes = now.anonymous_bytes + now.shared_bytes -
				       sizes->anonymous_bytes - sizes->shared_bytes;
		once_bytes += MIN(change_bytes, 0);
		anonymous_bytes += now.anonymous_bytes;
	}
	int64_t end_ns = clock_now_ns();
	meter->now_bytes = once_bytes + census->file_bytes;
	meter->members = census->members;
	meter->once_bytes = once_bytes;
	meter->anonymous_bytes = anonymous_bytes;
	meter->summed_bytes = census->summed_bytes;
	meter->affordable_ns = end_ns + REST_PER_WORK * (end_ns - start_ns);
}

static void measure_several(struct rss_meter *meter, const struct census *census)
{
	bool grew = census->summed_bytes >
		    meter->summed_bytes + meter->summed_bytes / 10 + NOTABLE_GROWTH_BYTES;
	meter->summed_bytes = MIN(meter->summed_bytes, census->summed_bytes);
	int64_t most_bytes = census->summed_bytes + census->file_bytes;
	bool affordable = clock_now_ns() >= meter->affordable_ns;
	bool same = census->members == meter->members;
	if (most_bytes > meter->peak_bytes ? affordable || grew : affordable && (grew || !same))
		count_pages_once(meter, census);
	else if (same)
		meter->now_bytes = meter->once_bytes + census->file_bytes +
				   census->anonymous_bytes - meter->anonymous_bytes;
	meter->now_bytes = MAX(MIN(meter->now_bytes, most_bytes), census->largest_bytes);
}

void rss_meter_sample(struct rss_meter *meter, const struct process_list *tree)
{
	struct census census = { 0 };
	take_census(&census, tree);
	array_each(sizes, &census.processes)
		rss_meter_raise(meter, sizes->peak_bytes);
	if (census.processes.count > 1)
		measure_several(meter, &census);
	else
		meter->now_bytes = census.largest_bytes;
	rss_meter_raise(meter, meter->now_bytes);
	meter->high_bytes = MAX(meter->high_bytes, meter->now_bytes);
	meter->runtime_bytes = MAX(meter->runtime_bytes, census.runtime_bytes);
	array_free(&census.processes);
}

void rss_meter_raise(struct rss_meter *meter, int64_t bytes)
{
	if (bytes > meter->peak_bytes)
		meter->peak_bytes = meter->high_bytes = bytes;
}

int64_t rss_meter_take_high(struct rss_meter *meter)
{
	int64_t bytes = MAX(meter->high_bytes, meter->now_bytes);
	meter->high_bytes = 0;
	return bytes;
}

int64_t rss_kernel_kills(void)
{
	scoped_buffer struct buffer text = { 0 };
	read_file_at(AT_FDCWD, "/proc/vmstat", VMSTAT_MAX_BYTES, &text);
	return procfs_number(buffer_text(&text), "oom_kill ");
}
