/* HDF5's datatypes, dataspaces and fill values in NumPy's terms. */
#pragma once

#include "cases/native/hdf5/library.h"

/* False for a type whose items are not all in the dataset, such as a string of any length. */
bool hdf5_describe_type(hid_t type, struct dtype *dtype);

/*
 * The type to read a dataset in, to release. It is the stored one unless NumPy would take those
 * bytes for other values, as with 12-bit integers, bfloat16 and strings padded with spaces.
 */
hid_t hdf5_memory_type(hid_t dataset);

/* Rank 0 for a scalar, and one empty axis for a null dataspace. */
struct shape hdf5_describe_space(hid_t space);

/*
 * Writes to `item`, which holds zeros, what stands for data that was never written. False if
 * nothing does: H5Dread then leaves such items as it finds them, and h5py gives zeros.
 */
bool hdf5_read_fill(hid_t creation, hid_t type, uint8_t *item);
