/* Seeded values that compress like measured data. They depend on position, never on chunking. */
#pragma once

#include "cases/native/array/array.h"

struct values {
	enum {
		VALUES_WAVES, /* Smooth layers and a little noise, as in images and seismic data. */
		VALUES_COUNTS, /* Mostly 0 to 3 with rare peaks, as from a photon counter. */
		VALUES_RANDOM, /* Does not compress. */
	} kind;
	uint64_t seed;
	struct dtype dtype;
	struct shape shape;
};

/* `kind` is "waves" (or NULL), "counts" or "random". Returns 0, or -1 with err set. */
int values_init(struct values *values, const char *kind, int64_t seed, struct dtype dtype,
		const struct shape *shape, struct error *err);

/* Writes the box at `origin` in C order, little-endian, with zeros beyond the array. Thread-safe.
 */
void values_fill(const struct values *values, const int64_t *origin, const struct shape *box,
		 uint8_t *out);
