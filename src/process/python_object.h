/* Members, strings and dictionaries in CPython's memory. What cannot be read is 0 or NULL. */
#pragma once

#include "process/python.h"

uint64_t python_member(const struct python *python, uint64_t object, enum python_field field);
/* `offset` is that of an ordinary build. A free-threaded one has a longer header in each object. */
uint64_t python_pointer_at(const struct python *python, uint64_t object, uint64_t offset);
/* A str in the compact form, as nearly all are. The caller frees it. */
char *python_text(const struct python *python, uint64_t object);

struct python_entry {
	uint64_t key, value;
};

struct python_dict {
	struct python_entry *items;
	size_t count, capacity;
};

/* Changes when an entry is added. */
uint64_t python_dict_stamp(const struct python *python, uint64_t object);
/* Replaces `dict` with the entries, in their order. Not for an instance's, whose keys are shared.
 */
void python_dict_read(const struct python *python, uint64_t object, struct python_dict *dict);
