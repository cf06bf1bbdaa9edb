/* A reference index of kerchunk or LINDI: Zarr's keys, each mapped to bytes. It reads nothing. */
#pragma once

#include "cases/native/pipeline/pipeline.h"
#include "cases/native/references/tar.h"

struct index { /* Set `location`, and leave the rest zeros. */
	const char *location;
	struct tar tar; /* Has members if the index came out of an archive at `location`. */

	const char *text_end;
	struct map references; /* To where each value starts in the text. */
	struct map templates;
	struct buffer last_url, last_location; /* Most references name the same file. */
};
void index_free(struct index *index);
#define scoped_index __attribute__((cleanup(index_free)))

/* Notes where each value is; the text must outlive the index. Values are checked when used. */
int index_parse(struct index *index, struct bytes text, struct error *err);

/* Fills in an empty `place`, which stays CHUNK_MISSING if there is no such key. */
int index_look_up(struct index *index, const char *key, struct chunk_place *place,
		  struct error *err);

/*
 * Replaces `out` with the location that a URL in the index stands for. A relative one is beside
 * the index. If the index is remote, so is every location.
 */
int index_resolve(const struct index *index, const char *url, struct buffer *out,
		  struct error *err);
