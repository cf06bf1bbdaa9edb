/* HDF5's attributes and values as JSON, spelt as LINDI spells them. */
#pragma once

#include "cases/native/hdf5/file.h"

/* All of these need a file that has been listed, to name what a reference points at. */

/* Appends `"name":value,` for each attribute, and adds their number to *count. */
int hdf5_add_attributes(struct buffer *out, const struct hdf5_file *file, hid_t object,
			int64_t *count, struct error *err);

/* Appends all of a dataset or an attribute: nested lists, or for a scalar one value. */
int hdf5_add_values(struct buffer *out, const struct hdf5_file *file, hid_t holder,
		    struct error *err);

/* Appends a dataset's fill value. */
void hdf5_add_fill(struct buffer *out, const struct hdf5_file *file, hid_t dataset);
