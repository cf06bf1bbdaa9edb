#include "process/python_layout.h"

#include <string.h>

#include "base/memory.h"

#define FIRST_SELF_DESCRIBING 13
#define DEBUG_COOKIE "xdebugpy"
#define DEBUG_FREE_THREADED_AT 16
#define INSTRUCTION_BYTES 2

/*
 * For 64-bit builds, in the order of enum python_field; a release series never changes them. Until
 * 3.12 they are offsetof() each member. From 3.13 _PyRuntime opens with a _Py_DebugOffsets that
 * tells them for that very build, and these are the offsets within it.
 */
/* clang-format off */
static const struct python_layout known[] = {
	/*             runtime, interpreter, thread, cframe frame
	 *             code                                 bytes, text                modules, GIL */
	{  9, false, {  32,   0,   8,   8, 176,  24,   0,    24,  32, 104,   0,   0,
	               104, 112,  40, 120,   0,   0,         16,  32,  16,  32,  48,   856, 352 } },
	{ 10, false, {  32,   0,   8,   8, 176,  24,   0,    24,  32,  96,   0,   0,
	               104, 112,  40, 120,   0,   0,         16,  32,  16,  32,  48,   856, 352 } },
	{ 11, false, {  40,   0,  16,   8, 152,  56,   8,    48,  32,  56,  69,   0,
	               112, 120,  72, 136, 184,   0,         16,  32,  16,  32,  48,   888, 360 } },
	{ 12, false, {  40,   0,  72,   8, 136,  56,   0,     8,   0,  56,  70,   0,
	               112, 120,  68, 136, 192,   0,         16,  32,  16,  32,  40,   944, 384 } },
	{ 13, false, {  40,  64,  72, 168, 192, 184,   0,   232, 240, 248, 264,   0,
	               280, 288, 312, 304, 344,   0,        520, 528, 552, 544, 560,    88, 120 } },
	{ 14, false, {  40,  64,  72, 192, 216, 208,   0,   256, 264, 272, 288, 304,
	               320, 328, 352, 344, 384, 392,        600, 608, 632, 624, 640,    96, 128 } },
	{ 15, false, {  40,  64,  72, 192, 240, 208,   0,   320, 328, 336, 352, 368,
	               384, 392, 416, 408, 448, 456,        696, 704, 728, 720, 736,    96, 128 } },
};
/* clang-format on */

static bool read_debug_offsets(struct python_layout *layout, const uint8_t *runtime_head)
{
	if (memcmp(runtime_head, DEBUG_COOKIE, strlen(DEBUG_COOKIE)) != 0)
		return false;
	layout->free_threaded = runtime_head[DEBUG_FREE_THREADED_AT];
	for (int field = 0; field < PYTHON_FIELD_COUNT; field++) {
		uint64_t offset = 0;
		if (layout->at[field])
			memcpy(&offset, runtime_head + layout->at[field], sizeof offset);
		if (offset > UINT16_MAX)
			return false;
		layout->at[field] = (uint16_t)offset;
	}
	return true;
}

bool python_layout_find(struct python_layout *layout, int minor,
			const uint8_t runtime_head[PYTHON_RUNTIME_HEAD_BYTES])
{
	if (sizeof(void *) != 8 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
		return false;
	for (size_t i = 0; i < ARRAY_LENGTH(known); i++)
		if (known[i].minor == minor) {
			*layout = known[i];
			return minor < FIRST_SELF_DESCRIBING ||
			       read_debug_offsets(layout, runtime_head);
		}
	return false;
}

uint64_t python_block_member(const struct python_layout *layout, const struct python_block *block,
			     enum python_field field)
{
	uint64_t value = 0;
	if (layout->at[field] + sizeof value <= sizeof *block)
		memcpy(&value, block->bytes + layout->at[field], sizeof value);
	return value;
}

/* Pairs of steps, in bytes and in lines. In 3.9 the line holds after the bytes; in 3.10, for them.
 */
static int64_t line_change_by_pairs(const uint8_t *table, size_t table_bytes, int64_t offset_bytes,
				    bool line_comes_first)
{
	int64_t change = 0, passed_bytes = 0;
	for (size_t at = 0; at + 1 < table_bytes && passed_bytes <= offset_bytes; at += 2) {
		int8_t step = (int8_t)table[at + 1];
		passed_bytes += table[at];
		if (line_comes_first ? step != INT8_MIN : passed_bytes <= offset_bytes)
			change += step;
	}
	return change;
}

/* Six bits a byte, least first, while bit 6 is set; the lowest bit of all is the sign. */
static int64_t signed_varint(const uint8_t *at, const uint8_t *end)
{
	int64_t value = 0;
	for (int shift = 0; at < end && shift < 36; shift += 6) {
		value |= (int64_t)(*at & 0x3f) << shift;
		if (!(*at++ & 0x40))
			break;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: only an entry's first byte has its top bit set, then its form and its length. */
static int64_t line_change_by_entries(const uint8_t *table, size_t table_bytes,
				      int64_t offset_bytes)
{
	enum { SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS, LONG_FORM };
	int64_t change = 0, passed_bytes = 0;
	for (size_t at = 0; at < table_bytes && passed_bytes <= offset_bytes; at++) {
		if (!(table[at] & 0x80))
			continue;
		int form = table[at] >> 3 & 0xf;
		if (form == NO_COLUMNS || form == LONG_FORM)
			change += signed_varint(table + at + 1, table + table_bytes);
		else if (form >= SAME_LINE && form <= TWO_LINES_ON)
			change += form - SAME_LINE;
		passed_bytes += ((table[at] & 7) + 1) * INSTRUCTION_BYTES;
	}
	return change;
}

int python_layout_line(const struct python_layout *layout, const uint8_t *table, size_t table_bytes,
		       int first_line, int64_t offset_bytes)
{
	int64_t change = layout->minor > 10
				 ? line_change_by_entries(table, table_bytes, offset_bytes)
				 : line_change_by_pairs(table, table_bytes, offset_bytes,
							layout->minor == 10);
	return (int)(first_line + change);
}
