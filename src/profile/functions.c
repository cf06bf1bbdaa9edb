#include "profile/functions.h"

#include "base/text.h"
#include "process/binary.h"

#define NAME_MAX_COLUMNS 200

/* Their functions say nothing of the user's code. */
static const char *const foreign_programs[] = { "netbench", "python", "node", "java",
						"julia",    "perl",   "ruby", NULL };
/* A language's own library, which is built into its programs. */
static const char *const runtime_functions[] = {
	"_start",  "std::",    "core::",    "alloc::", "tokio::",   "__",
	"runtime", "syscall.", "internal/", "net.",    "os.",	    "io.",
	"bufio.",  "net/",     "crypto/",   "sync.",   "compress/", NULL,
};

static bool has_own_functions(pid_t pid, const struct mapping *program)
{
	const char *name = basename(program->path);
	if (text_starts_with_any(name, foreign_programs) || text_equal(name, "R"))
		return false;
	scoped_binary struct binary *binary = binary_open(pid, program);
	return binary && !binary_is_stripped(binary);
}

bool functions_are_known(struct observed_process *process)
{
	if (process->python.present)
		return false;
	array_each(mapping, &process->mappings.list)
		if (mapping->is_program && !process->program_name) {
			process->program_name = xstrdup(basename(mapping->path));
			process->has_symbols = has_own_functions(process->pid, mapping);
		}
	return process->has_symbols;
}

static enum callee callee_of(const struct observed_thread *thread)
{
	if (thread->walk.asked.state == 'R')
		return CALLS_NO_PYTHON;
	return thread->wait.kind == WAIT_LOCK ? CALLS_WORKERS : CALLS_HELPER;
}

struct place functions_place(struct sites *sites, const struct observed_process *process,
			     const struct observed_thread *thread)
{
	array_each(frame, &thread->walk.backtrace.native) {
		if (!frame->function || !text_equal(frame->module, process->program_name) ||
		    text_starts_with_any(frame->function, runtime_functions))
			continue;
		scoped_free char *function = text_shorten(frame->function, NAME_MAX_COLUMNS);
		scoped_free char *name = xasprintf("%s (%s)", function, frame->module);
		return (struct place){ sites_named(sites, name), callee_of(thread) };
	}
	return (struct place){ 0 };
}
