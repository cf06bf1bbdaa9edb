/* What kind of data a path or a URL holds, by its name alone. */
#pragma once

enum file_format { /* Bits, so that a table can name several. */
		   FORMAT_OTHER = 1,
		   FORMAT_HDF5 = 2, /* netCDF too. */
		   FORMAT_ZARR = 4,
		   FORMAT_RASTER = 8, /* GeoTIFF, JPEG 2000 and the like. */
};

enum file_format file_format_of(const char *name); /* Accepts NULL. */
