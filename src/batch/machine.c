#include "batch/machine.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/cores.h"
#include "base/file_system.h"
#include "base/files.h"
#include "base/text.h"

#define CPUINFO_FIRST_BYTES 8192

static const char *cpu_name(struct batch *batch, const char *architecture)
{
	scoped_buffer struct buffer info = { 0 };
	read_file_at(AT_FDCWD, "/proc/cpuinfo", CPUINFO_FIRST_BYTES, &info);
	const char *line = strstr(buffer_text(&info), "model name");
	const char *name = line ? strstr(line, ": ") : NULL;
	scoped_free char *text =
		name ? xstrndup(name + 2, strcspn(name + 2, "\n")) : xstrdup(architecture);
	return batch_keep(batch, text);
}

static const char *git_commit(struct batch *batch)
{
	scoped_strlist struct strlist command = { 0 };
	scoped_buffer struct buffer output = { 0 };
	struct error ignored;
	strlist_split(&command, "git rev-parse --verify --quiet HEAD", ' ');
	if (child_run(&command, (struct child_options){ .merge_stderr = true }, &output,
		      &ignored) != 0)
		return NULL;
	return batch_keep(batch, child_last_line(&output));
}

void machine_start_batch(struct batch *batch, const char *kind, const char *label)
{
	struct utsname system = { 0 };
	scoped_free char *folder = getcwd(NULL, 0);
	struct file_system file_system = file_system_of(".");
	uname(&system);
	scoped_free char *kernel = xasprintf("%s %s", system.sysname, system.release);

	batch_init(batch);
	batch->kind = batch_keep(batch, kind);
	batch->label = batch_keep(batch, label);
	batch->started_at = batch_keep(batch, clock_format_date(clock_date_ns()).text);
	batch->machine = batch_keep(batch, system.nodename);
	batch->cpu = cpu_name(batch, system.machine);
	batch->cores = cores_usable();
	batch->memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	batch->kernel = batch_keep(batch, kernel);
	batch->file_system = batch_keep(batch, *file_system.name ? file_system.name : NULL);
	if (getloadavg(&batch->load, 1) != 1)
		batch->load = NAN;
	batch->netbench_version = PACKAGE_VERSION;
	batch->git_commit = git_commit(batch);
	batch->folder = batch_keep(batch, folder);
}
