#include "cases/native/formats/format.h"

extern const struct format format_zarr, format_lindi_folder, format_references,
	format_bytes_of_file;

/* Plain bytes claim everything, so they come last. */
const struct format *const formats[] = { &format_zarr,	     &format_lindi_folder,  &format_hdf5,
					 &format_references, &format_bytes_of_file, NULL };
