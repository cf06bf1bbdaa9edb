/* The memory may be corrupt, or half freed at exit: every read can fail, and every loop has an end.
 */
#include "process/python.h"

#include <limits.h>
#include <sys/uio.h>

#include "base/buffer.h"
#include "base/text.h"
#include "process/registers.h"

#define MAX_LINKS 20000 /* Followed in one list of interpreters, threads or frames. */
#define MAX_LINE_TABLE_BYTES (1 << 20)
#define THREAD_BLOCK_BYTES 4096 /* pthread_self() is at most this far from the thread pointer. */
#define FIRST_OWNER_IN_C 3	/* Such frames only mark where the interpreter was entered. */
#define POINTER_TAG_BITS UINT64_C(3)

struct python_memory {
	pid_t tid;
	const struct python_layout *layout;
};

static bool read_bytes(pid_t tid, uint64_t address, void *out, size_t bytes)
{
	struct iovec local = { out, bytes }, remote = { (void *)(uintptr_t)address, bytes };
	return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)bytes;
}

/* 0 if it cannot be read. */
static uint64_t read_number(pid_t tid, uint64_t address, size_t bytes)
{
	uint64_t value = 0;
	return read_bytes(tid, address, &value, bytes) ? value : 0;
}

static uint64_t member(const struct python_memory *memory, uint64_t object, enum python_field field)
{
	return read_number(memory->tid, object + memory->layout->at[field], sizeof(uint64_t));
}

static int32_t int_member(const struct python_memory *memory, uint64_t object,
			  enum python_field field)
{
	return (int32_t)read_number(memory->tid, object + memory->layout->at[field],
				    sizeof(int32_t));
}

struct search {
	pid_t tid;
	uint64_t runtime_address;
	int minor;
};

static int search_module(Dwfl_Module *module, void **unused, const char *path, Dwarf_Addr start,
			 void *user)
{
	(void)unused, (void)start;
	struct search *search = user;
	if (!backtrace_names_python(basename(path)))
		return DWARF_CB_OK;
	int count = dwfl_module_getsymtab(module);
	for (int i = 1; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		GElf_Word section;
		const char *name =
			dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);
		if (!name || section == SHN_UNDEF)
			continue;
		/* Before 3.11 a version shows only in the functions that it brought. */
		int minor = text_equal(name, "Py_Version")
				    ? (int)read_number(search->tid, address + 2, 1)
			    : text_equal(name, "Py_NewRef")	  ? 10
			    : text_equal(name, "PyFrame_GetCode") ? 9
								  : 0;
		search->minor = minor > search->minor ? minor : search->minor;
		if (text_equal(name, "_PyRuntime"))
			search->runtime_address = address;
	}
	return search->runtime_address ? DWARF_CB_ABORT : DWARF_CB_OK;
}

void python_find(struct python *python, Dwfl *dwfl, pid_t tid)
{
	struct search search = { .tid = tid };
	uint8_t head[PYTHON_RUNTIME_HEAD_BYTES];
	if (python->readable)
		return;
	dwfl_getmodules(dwfl, search_module, &search, 0);
	python->runtime_address = search.runtime_address;
	python->readable = search.runtime_address &&
			   read_bytes(tid, search.runtime_address, head, sizeof head) &&
			   python_layout_find(&python->layout, search.minor, head);
}

/* A str in the compact form, as the compiler's are. The caller frees it; NULL if unreadable. */
static char *read_text(const struct python_memory *memory, uint64_t object)
{
	const struct python_layout *layout = memory->layout;
	/* After the bits for interning: the bytes of a character (3), compact (1) and ASCII (1). */
	int interning_bits = layout->free_threaded && layout->minor >= 14 ? 8 : 2;
	uint32_t state = (uint32_t)int_member(memory, object, TEXT_STATE) >> interning_bits;
	size_t width = state & 7, length = member(memory, object, TEXT_LENGTH);
	uint64_t data = object + layout->at[TEXT_ASCII_DATA];
	if (!(state &
	      16)) /* The header then has room for a UTF-8 copy, and until 3.11 for a wide. */
		data += layout->minor >= 12 ? 16 : 24;
	uint8_t characters[PATH_MAX * sizeof(uint32_t)];
	if (!(state & 8) || !width || width > sizeof(uint32_t) || !length || length > PATH_MAX ||
	    !read_bytes(memory->tid, data, characters, length * width))
		return NULL;
	struct buffer out = { 0 };
	for (size_t i = 0; i < length; i++) {
		uint32_t code = 0;
		memcpy(&code, characters + i * width, width);
		buffer_add_utf8(&out, code < ' ' ? '?' : code);
	}
	return buffer_take(&out);
}

static int64_t instruction_offset_bytes(const struct python_memory *memory, uint64_t frame,
					uint64_t code)
{
	const struct python_layout *layout = memory->layout;
	if (layout->minor <= 10)
		return (int64_t)int_member(memory, frame, FRAME_INSTRUCTION) *
		       (layout->minor == 10 ? 2 : 1);
	uint64_t bytecode = code + layout->at[CODE_BYTECODE];
	int32_t copy = layout->at[FRAME_COPY] ? int_member(memory, frame, FRAME_COPY) : 0;
	if (copy > 0) /* The array opens with its length. */
		bytecode = read_number(memory->tid,
				       member(memory, code, CODE_COPIES) +
					       (1 + (uint64_t)copy) * sizeof bytecode,
				       sizeof bytecode);
	return (int64_t)(member(memory, frame, FRAME_INSTRUCTION) - bytecode);
}

static int read_line(const struct python_memory *memory, uint64_t frame, uint64_t code)
{
	uint64_t object = member(memory, code, CODE_LINES);
	size_t bytes = member(memory, object, BYTES_LENGTH);
	scoped_free uint8_t *table = bytes <= MAX_LINE_TABLE_BYTES ? xmalloc(bytes + 1) : NULL;
	if (!table ||
	    !read_bytes(memory->tid, object + memory->layout->at[BYTES_DATA], table, bytes))
		bytes = 0;
	return python_layout_line(memory->layout, table, bytes,
				  int_member(memory, code, CODE_FIRST_LINE),
				  instruction_offset_bytes(memory, frame, code));
}

/* A dozen packages have a core.py or an __init__.py: an installed file keeps its package's path. */
static const char *short_path(const char *path)
{
	static const char installed[] = "-packages/"; /* site- or dist- */
	const char *within = strstr(path, installed), *name = basename(path);
	if (within)
		return within + strlen(installed);
	if (name > path && text_equal(name, "__init__.py"))
		for (name--; name > path && name[-1] != '/';)
			name--;
	return name;
}

static void add_frame(const struct python_memory *memory, uint64_t frame, struct map *texts,
		      struct frame_list *frames)
{
	if (memory->layout->minor >= 12 &&
	    read_number(memory->tid, frame + memory->layout->at[FRAME_OWNER], 1) >=
		    FIRST_OWNER_IN_C)
		return;
	uint64_t code = member(memory, frame, FRAME_CODE) & ~POINTER_TAG_BITS;
	scoped_free char *function = read_text(memory, member(memory, code, CODE_NAME));
	scoped_free char *path = read_text(memory, member(memory, code, CODE_FILE));
	if (!function || !path)
		return;
	const char *file = short_path(path);
	scoped_free char *text =
		xasprintf("%s (%s:%d)", function, file, read_line(memory, frame, code));
	*array_push(frames) = (struct frame){ map_intern(texts, text), map_intern(texts, function),
					      map_intern(texts, file), false };
}

static uint64_t innermost_frame(const struct python_memory *memory, uint64_t thread)
{
	uint64_t frame = member(memory, thread, THREAD_FRAME);
	bool through_cframe = memory->layout->minor == 11 || memory->layout->minor == 12;
	return through_cframe ? member(memory, frame, CFRAME_FRAME) : frame;
}

/* Python knows a thread by pthread_self(), which, unlike its kernel id, still holds after a fork.
 */
static uint64_t find_innermost_frame(const struct python_memory *memory, uint64_t runtime)
{
	uint64_t pointer = registers_thread_pointer(memory->tid);
	int links = 0;
	for (uint64_t interpreter = member(memory, runtime, RUNTIME_INTERPRETERS);
	     pointer && interpreter && links++ < MAX_LINKS;
	     interpreter = member(memory, interpreter, INTERPRETER_NEXT))
		for (uint64_t thread = member(memory, interpreter, INTERPRETER_THREADS);
		     thread && links++ < MAX_LINKS; thread = member(memory, thread, THREAD_NEXT)) {
			if (pointer - member(memory, thread, THREAD_ID) >= THREAD_BLOCK_BYTES)
				continue;
			uint64_t frame = innermost_frame(memory, thread);
			if (frame)
				return frame;
		}
	return 0;
}

void python_walk(const struct python *python, pid_t tid, struct map *texts,
		 struct frame_list *frames)
{
	if (!python->readable)
		return;
	const struct python_memory memory = { tid, &python->layout };
	uint64_t frame = find_innermost_frame(&memory, python->runtime_address);
	for (int links = 0; frame && links < MAX_LINKS; links++) {
		add_frame(&memory, frame, texts, frames);
		frame = member(&memory, frame, FRAME_PREVIOUS);
	}
}
