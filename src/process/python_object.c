#include "process/python_object.h"

#include <limits.h>
#include <string.h>

#include "base/buffer.h"
#include "process/peek.h"

#define FREE_THREADED_EXTRA_BYTES 16
#define DICT_KEYS_AT 32
#define DICT_MAX_ENTRIES 100000

uint64_t python_member(const struct python *python, uint64_t object, enum python_field field)
{
	return peek_pointer(python->tid, object + python->layout.at[field]);
}

uint64_t python_pointer_at(const struct python *python, uint64_t object, uint64_t offset)
{
	uint64_t extra = python->layout.free_threaded ? FREE_THREADED_EXTRA_BYTES : 0;
	return peek_pointer(python->tid, object + extra + offset);
}

char *python_text(const struct python *python, uint64_t object)
{
	enum {
		WIDTH = 7,
		COMPACT = 8,
		ASCII = 16
	}; /* The state's bits, after those for interning. */
	const struct python_layout *layout = &python->layout;
	struct python_block header;
	if (layout->at[TEXT_ASCII_DATA] > sizeof header ||
	    !peek_bytes(python->tid, object, &header, layout->at[TEXT_ASCII_DATA]))
		return NULL;
	int interning_bits = layout->free_threaded && layout->minor >= 14 ? 8 : 2;
	uint32_t state =
		(uint32_t)python_block_member(layout, &header, TEXT_STATE) >> interning_bits;
	size_t width = state & WIDTH, length = python_block_member(layout, &header, TEXT_LENGTH);
	uint64_t data = object + layout->at[TEXT_ASCII_DATA];
	/* The header of any other has room for a UTF-8 copy, and until 3.11 for a wide one. */
	if (!(state & ASCII))
		data += layout->minor >= 12 ? 16 : 24;
	uint8_t characters[PATH_MAX * sizeof(uint32_t)];
	if (!(state & COMPACT) || !width || width > sizeof(uint32_t) || !length ||
	    length > PATH_MAX || !peek_bytes(python->tid, data, characters, length * width))
		return NULL;
	struct buffer out = { 0 };
	for (size_t i = 0; i < length; i++) {
		uint32_t code = 0;
		memcpy(&code, characters + i * width, width);
		buffer_add_utf8(&out, code < ' ' ? '?' : code);
	}
	return buffer_take(&out);
}

struct dict_entries {
	uint64_t address, count;
	size_t words; /* Of each: perhaps a hash, and then the key and the value. */
};

/* A PyDictKeysObject is a header, a hash table of indices, and the entries. */
static struct dict_entries find_entries(const struct python *python, uint64_t object)
{
	uint64_t keys = python_pointer_at(python, object, DICT_KEYS_AT), header[5];
	if (!peek_bytes(python->tid, keys, header, sizeof header))
		return (struct dict_entries){ 0 };
	if (python->layout.minor <= 10) {
		uint64_t slots = header[1];
		uint64_t index_bytes = slots <= UINT8_MAX ? 1 : slots <= UINT16_MAX ? 2 : 4;
		return (struct dict_entries){ keys + 40 + slots * index_bytes, header[4], 3 };
	}
	unsigned log2_index_bytes = header[1] >> 8 & 63;
	bool has_only_text_keys = header[1] >> 16 & 0xff;
	return (struct dict_entries){ keys + 32 + (UINT64_C(1) << log2_index_bytes), header[3],
				      has_only_text_keys ? 2 : 3 };
}

uint64_t python_dict_stamp(const struct python *python, uint64_t object)
{
	struct dict_entries entries = find_entries(python, object);
	return entries.address + entries.count;
}

void python_dict_read(const struct python *python, uint64_t object, struct python_dict *dict)
{
	struct dict_entries entries = find_entries(python, object);
	dict->count = 0;
	if (!entries.count || entries.count > DICT_MAX_ENTRIES)
		return;
	size_t count = entries.count * entries.words;
	scoped_free uint64_t *words = xcalloc(count, sizeof *words);
	if (!peek_bytes(python->tid, entries.address, words, count * sizeof *words))
		return;
	for (size_t end = entries.words; end <= count; end += entries.words)
		if (words[end - 2] && words[end - 1])
			*array_push(dict) = (struct python_entry){ words[end - 2], words[end - 1] };
}
