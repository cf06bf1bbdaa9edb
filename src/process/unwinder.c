#include "process/unwinder.h"

#include <elfutils/libdwfl.h>

#include "process/symbols.h"
#include "process/user_code.h"

/* Enough to reach main from an overflow of the usual 8 MiB; a sample must not hold a thread long.
 */
#define LINES_MAX_CALLS 600000
#define FUNCTIONS_MAX_CALLS 1024

struct unwinder {
	Dwfl *dwfl;
	enum naming naming;
	bool attached;
	struct python python;
	struct map texts;
	struct map
		named; /* An address gives its struct frame_list: several, if calls were inlined. */
};

/* The standard search would also ask debuginfod servers; this one looks only in /usr/lib/debug. */
static const Dwfl_Callbacks local_files = {
	.find_elf = dwfl_linux_proc_find_elf,
	.find_debuginfo = dwfl_build_id_find_debuginfo,
};

struct unwinder *unwinder_new(enum naming naming)
{
	struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);
	unwinder->dwfl = dwfl_begin(&local_files);
	unwinder->naming = naming;
	return unwinder;
}

static void forget_names(struct unwinder *unwinder)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&unwinder->named, entry));) {
		struct frame_list *frames = entry->value;
		array_free(frames);
		free(frames);
	}
	map_free(&unwinder->named);
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	forget_names(unwinder);
	python_free(&unwinder->python);
	map_free(&unwinder->texts);
	dwfl_end(unwinder->dwfl);
	free(unwinder);
}

void unwinder_refresh(struct unwinder *unwinder, pid_t tid)
{
	if (!unwinder->dwfl)
		return;
	dwfl_report_begin(unwinder->dwfl);
	dwfl_linux_proc_report(unwinder->dwfl, tid);
	dwfl_report_end(unwinder->dwfl, NULL, NULL);
	if (!unwinder->attached)
		unwinder->attached = dwfl_linux_proc_attach(unwinder->dwfl, tid, true) == 0;
	if (unwinder->python.readable)
		return;
	scoped_mappings struct mappings mappings = { 0 };
	mappings_refresh(&mappings, tid);
	python_find(&unwinder->python, tid, &mappings);
}

struct walking {
	struct call_list *calls;
	size_t most_calls;
};

static int add_call(Dwfl_Frame *state, void *user)
{
	struct walking *walk = user;
	Dwarf_Addr address;
	bool is_activation;
	if (!dwfl_frame_pc(state, &address, &is_activation))
		return DWARF_CB_ABORT;
	*array_push(walk->calls) = (struct call){ address, !is_activation };
	return walk->calls->count < walk->most_calls ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void unwinder_walk(struct unwinder *unwinder, pid_t tid, struct call_list *calls,
		   struct backtrace *backtrace)
{
	if (!unwinder->attached)
		return;
	struct walking walk = { calls, unwinder->naming == NAME_LINES ? LINES_MAX_CALLS
								      : FUNCTIONS_MAX_CALLS };
	/* A walk that fails part of the way still leaves the frames before that. */
	dwfl_getthread_frames(unwinder->dwfl, tid, add_call, &walk);
	python_walk(&unwinder->python, tid, &unwinder->texts, &backtrace->python);
}

static bool is_in_known_module(struct unwinder *unwinder, uint64_t address)
{
	Dwfl_Module *module = dwfl_addrmodule(unwinder->dwfl, address);
	Dwarf_Addr end = 0;
	if (module)
		dwfl_module_info(module, NULL, NULL, &end, NULL, NULL, NULL, NULL);
	return address < end;
}

void unwinder_walk_again(struct unwinder *unwinder, pid_t tid, struct call_list *calls,
			 struct backtrace *backtrace)
{
	unwinder_walk(unwinder, tid, calls, backtrace);
	bool is_known = calls->count > 0;
	array_each(call, calls)
		is_known = is_known && is_in_known_module(unwinder, call->address);
	if (is_known)
		return;
	array_free(calls);
	backtrace_free(backtrace);
	unwinder_refresh(unwinder, tid);
	unwinder_walk(unwinder, tid, calls, backtrace);
}

char *unwinder_site(struct unwinder *unwinder, pid_t tid)
{
	return user_code_site_of_stopped(&unwinder->python, tid);
}

static const struct frame_list *frames_at(struct unwinder *unwinder, uint64_t address)
{
	struct map_entry *entry = map_put(&unwinder->named, &address, sizeof address);
	if (!entry->value) {
		entry->value = xcalloc(1, sizeof(struct frame_list));
		symbols_name(unwinder->dwfl, address, unwinder->naming == NAME_LINES,
			     &unwinder->texts, entry->value);
	}
	return entry->value;
}

void unwinder_name(struct unwinder *unwinder, const struct call_list *calls,
		   struct backtrace *backtrace)
{
	array_each(call, calls) {
		/* A return address can be on the next line, or in the next function. */
		const struct frame_list *frames =
			frames_at(unwinder, call->address - call->returns_here);
		/* The kernel's return path from a handler is not a return address either. */
		bool interrupted =
			call > calls->items && !call->returns_here &&
			(call + 1 == calls->items + calls->count || call[1].returns_here);
		array_each(frame, frames) {
			/* Without offsets, how many nameless frames a library has is only noise. */
			const struct frame_list *named = &backtrace->native;
			if (unwinder->naming == NAME_FUNCTIONS && !frame->function &&
			    named->count && named->items[named->count - 1].text == frame->text)
				continue;
			struct frame *added = array_push(&backtrace->native);
			*added = *frame;
			added->interrupted = interrupted && frame == frames->items;
		}
	}
}
