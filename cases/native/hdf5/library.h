/* libhdf5 as this folder wants it: quiet, with our filters, and with one-line errors. */
#pragma once

#include <hdf5.h>

#include "base/memory.h"
#include "cases/native/codecs/codec.h"

/* Call it before anything of libhdf5's; calling it again does nothing. */
void hdf5_start(void);

/* The file that an object is in, which an external link may have led to. The caller frees it. */
char *hdf5_location_of(hid_t object) NEVER_NULL;

void hdf5_release(hid_t *id); /* Of any kind. Accepts H5I_INVALID_HID. */
#define scoped_hid __attribute__((cleanup(hdf5_release)))

/*
 * For code that libhdf5 calls back: why it is about to fail. NULL takes that back.
 * A server's or the system's failure stands until it is explained, whatever libhdf5 tries next.
 */
void hdf5_blame(const struct error *cause);

/*
 * Returns -1 with err set if there is such a failure. To libhdf5, a linked file or the source of a
 * virtual dataset that it could not read is merely absent.
 */
int hdf5_check_ignored(struct error *err);

/*
 * Sets err to the cause of the call that has just failed: what was blamed, or else the deepest
 * entry of libhdf5's error stack. Any call in between clears that stack.
 */
void hdf5_explain(struct error *err);
#define hdf5_failure(err) (hdf5_explain(err), error_result())
#define hdf5_error(err, ...) (hdf5_explain(err), error_prefix(err, __VA_ARGS__))

struct extent { /* A shape or an index, as libhdf5 takes it. */
	hsize_t size[MAX_RANK];
};
struct extent extent_of(const int64_t *sizes, int rank);
struct shape shape_of_extent(const struct extent *extent, int rank);

/* Runs of whole rows, or parts of one, of at most `most_bytes`: each is contiguous in C order. */
struct shape shape_of_run(const struct shape *shape, size_t item_bytes, int64_t most_bytes);

/* filters.c: teaches libhdf5 the filters that it lacks, with our codecs. */
void hdf5_register_filters(void);
bool hdf5_filter_is_ours(H5Z_filter_t id);
