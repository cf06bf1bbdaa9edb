/* Reads arrays frame by frame on workers. A frame is one index of the first axis. */
#pragma once

#include "cases/native/read/settings.h"

struct frame_source {
	const char *name; /* For messages. */
	const struct array *array;
	/* Writes a selection in C order. Any worker may call it at any time, with its own store. */
	int (*read)(void *user, const struct selection *selection, struct store *store,
		    uint8_t *out, struct error *err);
	/* Whether a selection lies just as it is in one stretch of a local file, and where. */
	bool (*find)(void *user, const struct selection *selection, struct store *store,
		     struct buffer *path, int64_t *offset);
	void *user;
};

/* Sends --slice of each source in turn to the sink, in phase `read`, and reports how it went. */
int stream_frames(const struct frame_source *sources, size_t count,
		  const struct read_settings *settings, struct error *err);

/* As pipeline_read, but --processes workers each read whole rows of chunks. It needs an axis. */
int read_in_processes(const struct frame_source *source, const struct selection *selection,
		      const struct read_settings *settings, uint8_t *result, uint64_t *sum,
		      struct error *err);

/* The size of one frame of a selection. */
int64_t selection_frame_bytes(const struct selection *selection, size_t item_bytes);
