/* LINDI's tar: an archive whose first member says where the table of all members is. No I/O. */
#pragma once

#include "base/map.h"
#include "cases/native/codecs/codec.h"

#define TAR_HEAD_BYTES 1536 /* The first header and the first member. */

struct tar_member {
	int64_t offset, length; /* Of its data in the archive. */
};

struct tar { /* All zeros is empty. */
	struct map members;
};
void tar_free(struct tar *tar);

bool tar_is_lindi(struct bytes head);
int tar_find_table(struct bytes head, struct tar_member *table, struct error *err);
int tar_parse_table(struct tar *tar, struct bytes text, struct error *err);
/* NULL with err set, if there is no such member. */
const struct tar_member *tar_find(const struct tar *tar, const char *name, struct error *err);
