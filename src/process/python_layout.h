/* Where each CPython keeps its threads and frames in memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum python_field { /* STRUCTURE_MEMBER; an offset of 0 is a real one unless noted. */
		    RUNTIME_INTERPRETERS,
		    INTERPRETER_NEXT,
		    INTERPRETER_THREADS,
		    THREAD_NEXT,
		    THREAD_ID,
		    THREAD_FRAME, /* In 3.11 and 3.12 this leads to a cframe, which leads to the
				     frame. */
		    CFRAME_FRAME,
		    FRAME_PREVIOUS,
		    FRAME_CODE,
		    FRAME_INSTRUCTION, /* An index until 3.10, then a pointer. */
		    FRAME_OWNER,       /* From 3.11. */
		    FRAME_COPY, /* Free threading gives threads their own copies of bytecode; else
				   0. */
		    CODE_FILE,
		    CODE_NAME,
		    CODE_FIRST_LINE,
		    CODE_LINES,
		    CODE_BYTECODE,
		    CODE_COPIES,
		    BYTES_LENGTH,
		    BYTES_DATA,
		    TEXT_LENGTH,
		    TEXT_STATE,
		    TEXT_ASCII_DATA,
		    INTERPRETER_MODULES,
		    GIL, /* In the runtime until 3.11, then in the interpreter; in 3.12 by a
			    pointer. */
		    PYTHON_FIELD_COUNT,
};

#define PYTHON_RUNTIME_HEAD_BYTES 1024

struct python_layout {
	int minor; /* Of version 3. */
	bool free_threaded;
	uint16_t at[PYTHON_FIELD_COUNT];
};

struct python_block { /* A copy of the start of a structure. */
	uint8_t bytes[512];
};
/* The 8 bytes at a member's place, of which a smaller member is the low ones. */
uint64_t python_block_member(const struct python_layout *layout, const struct python_block *block,
			     enum python_field field);

/* `runtime_head` is the start of _PyRuntime. False for a version that we do not know. */
bool python_layout_find(struct python_layout *layout, int minor,
			const uint8_t runtime_head[PYTHON_RUNTIME_HEAD_BYTES]);

/* The source line of the instruction at `offset_bytes`, by a code object's table of lines. */
int python_layout_line(const struct python_layout *layout, const uint8_t *table, size_t table_bytes,
		       int first_line, int64_t offset_bytes);
