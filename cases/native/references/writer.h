/* Writes a reference index, in the part of the format that fsspec and LINDI have in common. */
#pragma once

#include "cases/native/pipeline/pipeline.h"

struct index_writer {
	const char *path, *url; /* The caller's. */
	char *partial_path; /* NULL if `path` is a device or a pipe, which is written directly. */
	char *real_path;
	int fd;
	struct buffer text; /* Cutting it back to an earlier length undoes what came since. */
};

/* `url`, the indexed file, becomes the template u1. Free the writer even after an error. */
int index_writer_open(struct index_writer *writer, const char *path, const char *url,
		      struct error *err);

/* Each adds the key FOLDER/NAME, or with an empty folder NAME. */
void index_writer_text(struct index_writer *writer, const char *folder, const char *name,
		       const char *text);
void index_writer_bytes(struct index_writer *writer, const char *folder, const char *name,
			struct bytes bytes);
/* An empty location stands for the indexed file. */
void index_writer_range(struct index_writer *writer, const char *folder, const char *name,
			const struct chunk_place *place);

/* Only now does `path` appear or change. */
int index_writer_finish(struct index_writer *writer, struct error *err);
void index_writer_free(struct index_writer *writer);
