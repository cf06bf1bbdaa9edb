#include "process/backtrace.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"

#define CYCLE_MAX_FRAMES 32
#define CYCLE_MIN_TURNS 4
#define INNER_LINES 150
#define OUTER_LINES 50
#define SIGNATURE_FRAMES 3
/* An overflow strikes in whatever the recursion called last: look this far for the cycle. */
#define OVERFLOW_SEARCH_FRAMES 256

struct cycle {
	size_t start, frames, turns; /* No turns: there is none. */
};

void backtrace_free(struct backtrace *backtrace)
{
	array_free(&backtrace->native);
	array_free(&backtrace->python);
}

static struct cycle cycle_at(const struct frame_list *list, size_t start)
{
	for (size_t frames = 1; frames <= CYCLE_MAX_FRAMES; frames++) {
		size_t end = start + frames;
		while (end < list->count && list->items[end].text == list->items[end - frames].text)
			end++;
		if ((end - start) / frames >= CYCLE_MIN_TURNS)
			return (struct cycle){ start, frames, (end - start) / frames };
	}
	return (struct cycle){ start, 1, 0 };
}

static void fold(const struct frame_list *list, struct strlist *lines)
{
	for (size_t at = 0; at < list->count;) {
		struct cycle cycle = cycle_at(list, at);
		for (size_t i = 0; i < cycle.frames; i++)
			strlist_add(lines, list->items[at + i].text);
		at += cycle.frames * (cycle.turns ? cycle.turns : 1);
		if (!cycle.turns)
			continue;
		struct amount more = format_count((int64_t)cycle.turns - 1);
		strlist_adopt(lines,
			      cycle.frames == 1
				      ? xasprintf("... the frame above, %s more times", more.text)
				      : xasprintf("... the %zu frames above, %s more times",
						  cycle.frames, more.text));
	}
}

static void add_frames(struct buffer *out, const struct frame_list *list)
{
	scoped_strlist struct strlist lines = { 0 };
	fold(list, &lines);
	for (size_t i = 0; i < lines.count; i++) {
		if (i == INNER_LINES && lines.count > INNER_LINES + OUTER_LINES) {
			i = lines.count - OUTER_LINES;
			buffer_printf(out, "... %s lines left out\n",
				      format_count((int64_t)(i - INNER_LINES)).text);
		}
		buffer_printf(out, "%s\n", lines.items[i]);
	}
}

char *backtrace_text(const struct backtrace *backtrace)
{
	struct buffer out = { 0 };
	add_frames(&out, &backtrace->native);
	if (backtrace->python.count)
		buffer_add_text(&out, "Python:\n");
	add_frames(&out, &backtrace->python);
	buffer_set_length(&out, out.length ? out.length - 1 : 0);
	return buffer_take(&out);
}

/* Where a fault shows, but is almost never made: memcpy, abort, throw. */
static bool is_runtime(const struct frame *frame)
{
	static const char *const prefixes[] = { "libc.so", "libc-2.",	"libpthread",
						"ld-",	   "libgcc_s.", "libstdc++.",
						"libc++",  "[vdso",	NULL };
	return !frame->module || text_starts_with_any(frame->module, prefixes);
}

bool backtrace_names_python(const char *module)
{
	return module &&
	       (text_starts_with(module, "python") || text_starts_with(module, "libpython"));
}

/* The cycle that fills most of the stack. */
static struct cycle find_recursion(const struct frame_list *list)
{
	struct cycle best = { 0 };
	for (size_t at = 0; at < list->count && at < OVERFLOW_SEARCH_FRAMES; at++) {
		struct cycle cycle = cycle_at(list, at);
		if (cycle.frames * cycle.turns > best.frames * best.turns)
			best = cycle;
		at += cycle.frames * cycle.turns;
	}
	return best;
}

/* Which frame of a cycle comes first is chance, so choose by name. */
static const struct frame *blame_recursion(const struct frame_list *list)
{
	struct cycle cycle = find_recursion(list);
	if (!cycle.turns)
		return NULL;
	const struct frame *best = &list->items[cycle.start];
	for (size_t i = 1; i < cycle.frames; i++) {
		const struct frame *frame = &list->items[cycle.start + i];
		if ((is_runtime(best) && !is_runtime(frame)) ||
		    (is_runtime(best) == is_runtime(frame) && strcmp(frame->text, best->text) < 0))
			best = frame;
	}
	return best;
}

const struct frame *backtrace_blame(const struct backtrace *backtrace, bool overflowed)
{
	const struct frame_list *native = &backtrace->native;
	const struct frame *recursing = overflowed ? blame_recursion(native) : NULL;
	const struct frame *in_python = recursing && backtrace_names_python(recursing->module)
						? blame_recursion(&backtrace->python)
						: NULL;
	if (recursing)
		return in_python ? in_python : recursing;

	size_t first = 0;
	array_each(frame, native)
		if (frame->interrupted && !first)
			first = (size_t)(frame - native->items);
	const struct frame *interpreter = NULL;
	for (size_t i = first; native->items && i < native->count; i++) {
		const struct frame *frame = &native->items[i];
		if (!is_runtime(frame) && !backtrace_names_python(frame->module))
			return frame;
		if (!interpreter && backtrace_names_python(frame->module))
			interpreter = frame;
		if (backtrace->python.count &&
		    text_equal(frame->function, "_PyEval_EvalFrameDefault"))
			break;
	}
	if (backtrace->python.count)
		return backtrace->python.items;
	return interpreter ? interpreter : native->count ? &native->items[first] : NULL;
}

static uint64_t hash_frame(const struct frame *frame, uint64_t hash)
{
	/* Without a symbol, the text is the library and the offset within it. */
	const char *name = frame->function ? frame->function : frame->text;
	/* The compiler's copies of a function, as close_files.part.0, are that function. */
	return hash_bytes(name, frame->function ? strcspn(name, ".") : strlen(name), hash);
}

struct signature backtrace_signature(const struct backtrace *backtrace, const char *signal,
				     bool overflowed)
{
	const struct frame *frame = backtrace_blame(backtrace, overflowed);
	const struct frame_list *list = &backtrace->native;
	array_each(candidate, &backtrace->python)
		if (candidate == frame)
			list = &backtrace->python;
	uint64_t hash = hash_bytes(signal, strlen(signal), overflowed);
	size_t wanted = overflowed ? 1 : SIGNATURE_FRAMES;
	for (size_t used = 0; frame && frame < list->items + list->count && used < wanted; frame++)
		if (frame->module && (!used || !is_runtime(frame))) {
			hash = hash_frame(frame, hash);
			used++;
		}
	struct signature signature;
	snprintf(signature.text, sizeof signature.text, "%012" PRIx64, hash >> 16);
	return signature;
}
