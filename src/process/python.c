/* The memory may be changing, corrupt or half freed: every read can fail, and every loop ends. */
#include "process/python.h"

#include <sys/param.h>

#include "base/text.h"
#include "process/binary.h"
#include "process/peek.h"
#include "process/python_files.h"
#include "process/python_object.h"
#include "process/registers.h"

#define MAX_LINE_TABLE_BYTES (1 << 20)
#define MAX_KEPT_CODES 20000
#define THREAD_BLOCK_BYTES 4096 /* pthread_self() is at most this far from the thread pointer. */
#define FIRST_OWNER_IN_C 3	/* Such frames only mark where the interpreter was entered. */
#define POINTER_TAG_BITS UINT64_C(3)
#define GIL_BYTES 208

struct code_identity { /* A freed code object's address is soon another's, but not all of this. */
	uint64_t file, name, lines, first_line;
};

struct python_code {
	struct code_identity identity;
	char *path, *function;
	uint8_t *lines; /* NULL until a line is asked for. */
	size_t lines_bytes;
};

static int find_minor_version(pid_t tid, const struct binary *binary, const struct mapping *mapping)
{
	uint64_t version = binary_export(binary, mapping, "Py_Version");
	if (version)
		return (int)peek_number(tid, version + 2, 1);
	/* Before 3.11 a version shows only in the functions that it brought. */
	return binary_export(binary, mapping, "Py_NewRef")	   ? 10
	       : binary_export(binary, mapping, "PyFrame_GetCode") ? 9
								   : 0;
}

static void search_mapping(struct python *python, const struct mapping *mapping)
{
	const char *name = basename(mapping->path);
	python->present |= text_starts_with(name, "libpypy");
	if (!mapping->is_program && !backtrace_names_python(name))
		return;
	scoped_binary struct binary *binary = binary_open(python->tid, mapping);
	if (!binary || !binary_export(binary, mapping, "Py_IsInitialized"))
		return;
	uint8_t head[PYTHON_RUNTIME_HEAD_BYTES];
	python->present = true;
	python->runtime_address = binary_export(binary, mapping, "_PyRuntime");
	python->readable =
		peek_bytes(python->tid, python->runtime_address, head, sizeof head) &&
		python_layout_find(&python->layout,
				   find_minor_version(python->tid, binary, mapping), head);
}

void python_find(struct python *python, pid_t tid, const struct mappings *mappings)
{
	python->tid = tid;
	array_each(mapping, &mappings->list)
		if (!python->readable)
			search_mapping(python, mapping);
}

static void free_code(struct python_code *code)
{
	if (!code)
		return;
	free(code->path);
	free(code->function);
	free(code->lines);
	free(code);
}

static void forget_codes(struct python *python)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&python->codes, entry));)
		free_code(entry->value);
	map_free(&python->codes);
}

void python_free(struct python *python)
{
	forget_codes(python);
	*python = (struct python){ 0 };
}

uint64_t python_main_interpreter(const struct python *python)
{
	uint64_t last = 0,
		 next = python_member(python, python->runtime_address, RUNTIME_INTERPRETERS);
	for (int links = 0; next && links < PYTHON_MAX_LINKS; links++) {
		last = next;
		next = python_member(python, last, INTERPRETER_NEXT);
	}
	return last;
}

/* One read for a structure's members from `first` to `last`, which is far cheaper than one each. */
static bool read_block(const struct python *python, uint64_t object, enum python_field first,
		       enum python_field last, struct python_block *block)
{
	size_t bytes = 0;
	for (enum python_field field = first; field <= last; field++)
		bytes = MAX(bytes, python->layout.at[field] + sizeof(uint64_t));
	return object && bytes <= sizeof *block && peek_bytes(python->tid, object, block, bytes);
}

static uint64_t frame_of_state(const struct python *python, const struct python_block *state)
{
	uint64_t frame = python_block_member(&python->layout, state, THREAD_FRAME);
	bool through_cframe = python->layout.minor == 11 || python->layout.minor == 12;
	return through_cframe ? python_member(python, frame, CFRAME_FRAME) : frame;
}

void python_list_threads(const struct python *python, struct python_thread_list *threads)
{
	const struct python_layout *layout = &python->layout;
	struct python_block state;
	int links = 0;
	for (uint64_t interpreter =
		     python_member(python, python->runtime_address, RUNTIME_INTERPRETERS);
	     interpreter && links++ < PYTHON_MAX_LINKS;
	     interpreter = python_member(python, interpreter, INTERPRETER_NEXT))
		for (uint64_t at = python_member(python, interpreter, INTERPRETER_THREADS);
		     links++ < PYTHON_MAX_LINKS &&
		     read_block(python, at, THREAD_NEXT, THREAD_FRAME, &state);
		     at = python_block_member(layout, &state, THREAD_NEXT))
			if (frame_of_state(python, &state))
				*array_push(threads) = (struct python_thread){
					at, python_block_member(layout, &state, THREAD_ID)
				};
}

/* The C library keeps the id at a place of its own, which shows by the first thread's id. */
static size_t find_tid_offset(const struct python *python, const struct python_thread_list *threads)
{
	static const size_t places[] = { 720, 208, 48,
					 32 }; /* glibc and musl; x86-64 and AArch64. */
	for (size_t i = 0; i < ARRAY_LENGTH(places); i++)
		array_each(thread, threads)
			if ((pid_t)peek_number(python->tid, thread->pthread + places[i],
					       sizeof(pid_t)) == python->tid)
				return places[i];
	return 0;
}

pid_t python_thread_id(struct python *python, const struct python_thread_list *threads,
		       size_t index)
{
	if (!python->tid_offset && !index)
		python->tid_offset = find_tid_offset(python, threads);
	if (!python->tid_offset)
		return 0;
	return (pid_t)peek_number(python->tid, threads->items[index].pthread + python->tid_offset,
				  sizeof(pid_t));
}

uint64_t python_innermost_frame(const struct python *python, struct python_thread thread)
{
	struct python_block state;
	if (!read_block(python, thread.state, THREAD_NEXT, THREAD_FRAME, &state) ||
	    python_block_member(&python->layout, &state, THREAD_ID) != thread.pthread)
		return 0;
	return frame_of_state(python, &state);
}

static struct python_code *read_code(struct python *python, uint64_t address)
{
	const struct python_layout *layout = &python->layout;
	struct python_block block;
	if (!read_block(python, address, CODE_FILE, CODE_LINES, &block))
		return NULL;
	struct code_identity identity = {
		python_block_member(layout, &block, CODE_FILE),
		python_block_member(layout, &block, CODE_NAME),
		python_block_member(layout, &block, CODE_LINES),
		(uint32_t)python_block_member(layout, &block, CODE_FIRST_LINE),
	};
	struct python_code *code = map_get(&python->codes, &address, sizeof address);
	if (code && code->path && code->function &&
	    memcmp(&code->identity, &identity, sizeof identity) == 0)
		return code;
	if (python->codes.count == MAX_KEPT_CODES)
		forget_codes(python);
	struct map_entry *entry = map_put(&python->codes, &address, sizeof address);
	free_code(entry->value);
	entry->value = code = xcalloc(1, sizeof *code);
	code->identity = identity;
	code->path = python_text(python, identity.file);
	code->function = python_text(python, identity.name);
	return code->path && code->function ? code : NULL;
}

static int64_t instruction_offset_bytes(const struct python *python,
					const struct python_block *frame, uint64_t code)
{
	const struct python_layout *layout = &python->layout;
	uint64_t instruction = python_block_member(layout, frame, FRAME_INSTRUCTION);
	if (layout->minor <= 10)
		return (int64_t)(int32_t)instruction * (layout->minor == 10 ? 2 : 1);
	uint64_t bytecode = code + layout->at[CODE_BYTECODE];
	int32_t copy = layout->at[FRAME_COPY]
			       ? (int32_t)python_block_member(layout, frame, FRAME_COPY)
			       : 0;
	if (copy > 0) /* The array opens with its length. */
		bytecode =
			peek_pointer(python->tid, python_member(python, code, CODE_COPIES) +
							  (1 + (uint64_t)copy) * sizeof bytecode);
	return (int64_t)(instruction - bytecode);
}

bool python_next_frame(struct python *python, uint64_t *address, struct python_frame *frame)
{
	const struct python_layout *layout = &python->layout;
	struct python_block block;
	int links = 0;
	do {
		if (links++ == PYTHON_MAX_LINKS ||
		    !read_block(python, *address, FRAME_PREVIOUS, FRAME_COPY, &block))
			return false;
		*address = python_block_member(layout, &block, FRAME_PREVIOUS);
	} while (layout->minor >= 12 && block.bytes[layout->at[FRAME_OWNER]] >= FIRST_OWNER_IN_C);

	uint64_t object = python_block_member(layout, &block, FRAME_CODE) & ~POINTER_TAG_BITS;
	struct python_code *code = read_code(python, object);
	*frame = (struct python_frame){ 0 };
	if (code)
		*frame = (struct python_frame){ code->path, code->function, code->identity.file,
						code,
						instruction_offset_bytes(python, &block, object) };
	return true;
}

int python_line(const struct python *python, const struct python_frame *frame)
{
	struct python_code *code = frame->code;
	if (!code->lines) {
		size_t bytes = python_member(python, code->identity.lines, BYTES_LENGTH);
		bytes = bytes <= MAX_LINE_TABLE_BYTES ? bytes : 0;
		code->lines = xmalloc(bytes + 1);
		if (peek_bytes(python->tid, code->identity.lines + python->layout.at[BYTES_DATA],
			       code->lines, bytes))
			code->lines_bytes = bytes;
	}
	return python_layout_line(&python->layout, code->lines, code->lines_bytes,
				  (int)code->identity.first_line, frame->offset_bytes);
}

/* A dozen packages have a core.py or an __init__.py: an installed file keeps its package's path. */
static const char *short_path(const char *path)
{
	const char *within = python_file_in_packages(path), *name = basename(path);
	if (within)
		return within;
	if (name > path && text_equal(name, "__init__.py"))
		for (name--; name > path && name[-1] != '/';)
			name--;
	return name;
}

uint64_t python_stopped_frame(struct python *python, pid_t tid)
{
	if (!python->readable)
		return 0;
	struct python_thread_list threads = { 0 };
	uint64_t pointer = registers_thread_pointer(tid), frame = 0;
	python->tid = tid;
	python_list_threads(python, &threads);
	array_each(thread, &threads)
		if (!frame && pointer && pointer - thread->pthread < THREAD_BLOCK_BYTES)
			frame = python_innermost_frame(python, *thread);
	array_free(&threads);
	return frame;
}

void python_walk(struct python *python, pid_t tid, struct map *texts, struct frame_list *frames)
{
	uint64_t address = python_stopped_frame(python, tid);
	struct python_frame frame;
	for (int links = 0; links < PYTHON_MAX_LINKS && python_next_frame(python, &address, &frame);
	     links++) {
		if (!frame.path)
			continue;
		const char *file = short_path(frame.path);
		scoped_free char *text =
			xasprintf("%s (%s:%d)", frame.function, file, python_line(python, &frame));
		*array_push(frames) =
			(struct frame){ map_intern(texts, text), map_intern(texts, frame.function),
					map_intern(texts, file), false };
	}
}

static uint64_t find_gil(const struct python *python)
{
	const struct python_layout *layout = &python->layout;
	uint64_t interpreter = python_main_interpreter(python);
	if (!interpreter || layout->free_threaded)
		return 0;
	if (layout->minor == 12)
		return python_member(python, interpreter, GIL);
	return (layout->minor < 12 ? python->runtime_address : interpreter) + layout->at[GIL];
}

bool python_read_gil(const struct python *python, struct python_gil *gil)
{
	struct {
		uint64_t interval_us, last_holder;
		int32_t locked, padding;
	} head;
	if (!gil->start)
		gil->start = find_gil(python);
	gil->end = gil->start + GIL_BYTES;
	gil->holder = 0;
	if (!gil->start || !peek_bytes(python->tid, gil->start, &head, sizeof head))
		return false;
	if (head.locked == 1)
		gil->holder = head.last_holder;
	return true;
}
