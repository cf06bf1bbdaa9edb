/* One invocation of `netbench read`, and the steps that every format shares. */
#pragma once

#include "cases/native/read/settings.h"

#define HEAD_BYTES 2048

struct reading {
	const struct read_settings *settings;
	const char *location;		 /* The first of `locations`. */
	const struct strlist *locations; /* More than one only if the format `takes_many`. */
	struct store *store;
	struct store_request head; /* See reading_fetch_head. */
	int64_t began_ns;	   /* When phase `open` began. */
};

/*
 * Reads the first HEAD_BYTES of the location into reading->head, unless that was done already. Its
 * `object_bytes` is then the object's size, if the server said. Returns 0, or -1 with err set.
 */
int reading_fetch_head(struct reading *reading, struct error *err);

/* The size of the location, whatever it takes to learn it; or -1 with err set. */
int64_t reading_fetch_size(struct reading *reading, struct error *err);

/* Marks a phase that comes before the read, unless --include-open makes it part of that. */
void reading_mark_opening(const struct reading *reading, const char *phase);

/* Writes the selection to `result`; or, with `result` NULL, adds its items_sum to `*sum`. */
typedef int selection_reader(void *user, const struct selection *selection, uint8_t *result,
			     uint64_t *sum, struct error *err);

/*
 * All that follows opening: takes --slice, calls `read` in phase `read`, and then marks `exit`,
 * useful_bytes and the checksum, saves --output and prints the result's line.
 */
int reading_measure(struct reading *reading, const struct array *array, selection_reader *read,
		    void *user, struct error *err);

/* The same, reading through the pipeline. */
int reading_measure_chunks(struct reading *reading, const struct chunked_array *source,
			   struct error *err);
