/*
 * There are three kinds of evidence. A program that was started, and in which no probe then
 * announced itself, is unseen. So are io_uring, AIO and mappings, whose setting up the probe does
 * see. And the kernel counts all bytes read and written, so the rest shows as a difference.
 */
#include "capture/probe/unseen.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/probe/program.h"
#include "capture/probe/served.h"

#define BOTH (PROBE_SOCKETS | PROBE_FILES)
#define MOST_REASONS 3
#define MOST_PROCESSES (1 << 19)
#define MOST_PROGRAMS 4096

/* What exec, the loader and the C library read for themselves, which no wrapper sees. */
#define ALLOWED_BYTES (64 << 10)
#define ALLOWED_PER_PROGRAM_BYTES (8 << 10)
#define ALLOWED_PER_LIBRARY_BYTES 1024
/* A process that is killed lists no libraries, but importing one takes opening other code. */
#define ALLOWED_PER_IMPORT_BYTES 512

#define NOTABLE_WAIT_SHARE 0.02

struct process {
	int64_t started_ns; /* When a probe last announced itself in it. */
	char *awaited;	    /* The program from which none has yet. */
	bool lacks_environment;
};

struct unseen {
	unsigned subjects, missed;
	bool missed_program;
	char *steering_path; /* Of a mirror, which tells what such a program asked of it. */
	char *command, *search_path;
	struct map processes; /* By pid. */
	struct map kinds;     /* From a program's path to its kind, plus 1. */
	struct map started;   /* The programs in which the probe was loaded. */
	int64_t allowed_bytes;
	struct strlist reasons;
	struct buffer remark;
};

struct unseen *unseen_new(const struct planned_run *run, unsigned subjects)
{
	struct unseen *unseen = xcalloc(1, sizeof *unseen);
	unseen->subjects = subjects;
	unseen->command = xstrdup(run->command.count ? run->command.items[0] : "");
	unseen->search_path =
		xstrdup(text_or_empty(strlist_get(&run->env, "PATH") ?: getenv("PATH")));
	unseen->steering_path = run->steering_path ? xstrdup(run->steering_path) : NULL;
	unseen->allowed_bytes = ALLOWED_BYTES;
	return unseen;
}

void unseen_free(struct unseen *unseen)
{
	if (!unseen)
		return;
	for (struct map_entry *entry = NULL; (entry = map_next(&unseen->processes, entry));) {
		struct process *process = entry->value;
		free(process->awaited);
		free(process);
	}
	map_free(&unseen->processes);
	map_free(&unseen->kinds);
	map_free(&unseen->started);
	strlist_free(&unseen->reasons);
	buffer_free(&unseen->remark);
	free(unseen->steering_path);
	free(unseen->command);
	free(unseen->search_path);
	free(unseen);
}

/* Takes over the reason. */
static void miss(struct unseen *unseen, unsigned subjects, char *reason)
{
	subjects &= unseen->subjects;
	unseen->missed |= subjects;
	if (subjects && unseen->reasons.count < MOST_REASONS &&
	    !strlist_has(&unseen->reasons, reason))
		strlist_add(&unseen->reasons, reason);
	free(reason);
}

static enum program_kind kind_of(struct unseen *unseen, const char *program)
{
	size_t known = (size_t)map_get(&unseen->kinds, program, strlen(program));
	if (known)
		return (enum program_kind)(known - 1);
	scoped_free char *path = find_program(program, unseen->search_path);
	enum program_kind kind = path ? program_kind_of(path) : PROGRAM_ORDINARY;
	if (unseen->kinds.count < MOST_PROGRAMS)
		map_put(&unseen->kinds, program, strlen(program))->value =
			(void *)((size_t)kind + 1);
	return kind;
}

/* Python runs it to find a library. */
static bool is_ldconfig(const char *program)
{
	return text_starts_with(basename(program), "ldconfig");
}

static void miss_program(struct unseen *unseen, const char *program, bool lacks_environment)
{
	static const char *const why[] = {
		[PROGRAM_ORDINARY] = "did not load the probe, or was killed as it started",
		[PROGRAM_STATIC] = "is linked statically",
		[PROGRAM_GO] = "is a Go program",
		[PROGRAM_PRIVILEGED] = "is setuid or has capabilities",
	};
	const char *name = basename(program);
	if (is_ldconfig(program))
		return;
	enum program_kind kind = kind_of(unseen, program);
	unseen->missed_program = true;
	miss(unseen, unseen->steering_path ? PROBE_FILES : BOTH,
	     xasprintf("the probe cannot see %.80s, which %s", name,
		       kind == PROGRAM_ORDINARY && lacks_environment
			       ? "was started without the variables LD_PRELOAD and NETBENCH_PROBE"
			       : why[kind]));
}

static void give_up_on(struct unseen *unseen, struct process *process)
{
	scoped_free char *program = take(process->awaited);
	if (program)
		miss_program(unseen, program, process->lacks_environment);
}

/* A static program may run an ordinary one in its place. The loader itself only looks static. */
static void check_forerunner(struct unseen *unseen, const char *program)
{
	if (kind_of(unseen, program) == PROGRAM_ORDINARY)
		return;
	scoped_free char *found = find_program(program, unseen->search_path);
	scoped_free char *path = found ? realpath(found, NULL) : NULL;
	if (!path || !map_get(&unseen->started, path, strlen(path)))
		miss_program(unseen, program, false);
}

static void add_start(struct unseen *unseen, struct process *process,
		      const struct probe_event *event)
{
	unseen->allowed_bytes += ALLOWED_PER_PROGRAM_BYTES;
	process->started_ns = event->end_ns;
	if (unseen->started.count < MOST_PROGRAMS)
		map_put(&unseen->started, event->text, strlen(event->text))->value = unseen;
	scoped_free char *awaited = take(process->awaited);
	if (awaited)
		check_forerunner(unseen, awaited);
	if (kind_of(unseen, event->text) == PROGRAM_GO)
		miss_program(unseen, event->text, false);
}

static void add_program_event(struct unseen *unseen, const struct probe_event *event)
{
	struct process *process = map_get(&unseen->processes, &event->pid, sizeof event->pid);
	if (!process && unseen->processes.count == MOST_PROCESSES) {
		miss(unseen, BOTH, xstrdup("the case started too many programs to check them all"));
		return;
	}
	if (!process)
		process = map_put(&unseen->processes, &event->pid, sizeof event->pid)->value =
			xcalloc(1, sizeof *process);
	if (event->kind == PROBE_STARTED) {
		add_start(unseen, process, event);
	} else if (event->kind == PROBE_EXEC_FAILED) {
		free(take(process->awaited));
	} else if (event->kind == PROBE_SPAWNED && process->started_ns >= event->start_ns) {
		check_forerunner(unseen, event->text);
	} else {
		give_up_on(unseen, process);
		process->awaited = xstrndup(event->text, 512);
		process->lacks_environment = event->error;
	}
}

void unseen_add(struct unseen *unseen, const struct probe_event *event)
{
	switch (event->kind) {
	case PROBE_STARTED:
	case PROBE_EXECUTING:
	case PROBE_EXEC_FAILED:
	case PROBE_SPAWNED:
		add_program_event(unseen, event);
		break;
	case PROBE_IO_URING:
		miss(unseen, BOTH,
		     xstrdup("the probe cannot see what the program does through io_uring"));
		break;
	case PROBE_ASYNC_IO:
		miss(unseen, PROBE_FILES,
		     xstrdup("the probe cannot see the program's asynchronous I/O (AIO)"));
		break;
	case PROBE_LOADED:
		unseen->allowed_bytes += ALLOWED_PER_LIBRARY_BYTES;
		break;
	case PROBE_OPENED:
		if (text_ends_with(event->text, ".pyc"))
			unseen->allowed_bytes += ALLOWED_PER_IMPORT_BYTES;
		break;
	default:
		break;
	}
}

unsigned unseen_so_far(struct unseen *unseen)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&unseen->processes, entry));) {
		const struct process *process = entry->value;
		if (process->awaited && !is_ldconfig(process->awaited))
			return unseen->subjects;
	}
	bool awaits_mirror = unseen->missed_program && unseen->steering_path;
	return unseen->started.count && !awaits_mirror ? unseen->missed : unseen->subjects;
}

static void check_programs(struct unseen *unseen)
{
	scoped_free char *path = find_program(unseen->command, unseen->search_path);
	if (unseen->started.count)
		check_forerunner(unseen, unseen->command);
	else if (path && access(path, X_OK) == 0)
		miss_program(unseen, unseen->command, false);
	for (struct map_entry *entry = NULL; (entry = map_next(&unseen->processes, entry));)
		give_up_on(unseen, entry->value);
}

static void check_difference(struct unseen *unseen, int64_t counted, int64_t seen, const char *verb)
{
	if (counted != UNKNOWN && counted - seen > unseen->allowed_bytes && !unseen->missed &&
	    !unseen->missed_program)
		miss(unseen, BOTH,
		     xasprintf("the program %s %s in ways that the probe cannot see", verb,
			       format_bytes((double)(counted - seen)).text));
}

static void write_remark(struct unseen *unseen)
{
	static const char *const consequences[] = {
		[PROBE_SOCKETS] =
			"requests may be missing; 'sudo netbench track' finds them by capturing packets",
		[PROBE_FILES] =
			"file reads and writes may be missing; disk_bytes_read still counts what came from the disk",
		[BOTH] =
			"requests and file reads may be missing; 'sudo netbench track' finds the requests by capturing packets",
	};
	scoped_free char *reasons = strlist_join(&unseen->reasons, ", and ");
	if (unseen->missed)
		buffer_printf(&unseen->remark, "%s, so %s", reasons, consequences[unseen->missed]);
}

void unseen_ask_mirror(struct unseen *unseen, probe_event_fn *on_event, void *user)
{
	if (!unseen->steering_path || !(unseen->subjects & PROBE_SOCKETS))
		return;
	check_programs(unseen);
	if (!served_read(unseen->steering_path, on_event, user) && unseen->missed_program)
		miss(unseen, PROBE_SOCKETS,
		     xstrdup("the mirror cannot account for all of the case's connections"));
}

unsigned unseen_finish(struct unseen *unseen, const struct probe_summary *summary,
		       const struct run_timeline *run, const char *mapped_path)
{
	const struct probe_losses *losses = &summary->losses;
	if (losses->damaged)
		miss(unseen, BOTH, xstrdup("the program overwrote the probe's memory"));
	if (losses->events)
		miss(unseen, BOTH,
		     xasprintf("the probe dropped %s events because netbench could not keep up",
			       format_count(losses->events).text));
	check_programs(unseen);
	check_difference(unseen, run->rchar, summary->read_bytes, "read");
	check_difference(unseen, run->wchar, summary->written_bytes, "wrote");
	if (mapped_path)
		miss(unseen, PROBE_FILES,
		     xasprintf(
			     "the program mapped %.80s into memory, where the probe cannot see it being used",
			     basename(mapped_path)));
	write_remark(unseen);
	double waited_s = seconds_from_ns(losses->waited_ns);
	if (waited_s > NOTABLE_WAIT_SHARE * run->total_s)
		buffer_printf(
			&unseen->remark,
			"%sthe program waited %s for netbench to catch up with it; use 'netbench time' to measure it without that delay",
			unseen->missed ? ". Also, " : "", format_seconds(waited_s).text);
	return unseen->missed;
}

const char *unseen_remark(const struct unseen *unseen)
{
	return unseen->remark.length ? unseen->remark.data : NULL;
}
