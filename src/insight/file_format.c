#include "insight/file_format.h"

#include "base/stretch.h"
#include "base/text.h"
#include "base/url.h"

/* A chunk's key is its numbers: 0.3.1, or 0/3/1 in folders. */
static bool names_chunk(const char *path)
{
	const char *end = path + strlen(path), *start = end;
	while (start > path && strchr("0123456789./", start[-1]))
		start--;
	const char *key = strchr(start, '/');
	return key && key[1] && (strpbrk(key + 1, "./") || (key > path && key[-1] == 'c'));
}

enum file_format file_format_of(const char *name)
{
	if (!name)
		return FORMAT_OTHER;
	const char *start = url_path(name);
	scoped_free char *path =
		xstrndup(start, start == name ? strlen(name) : strcspn(start, "?"));
	const char *dot = strrchr(path, '.');
	struct stretch ending = stretch_of(dot ? dot + 1 : "");
	if (stretch_is_one_of(ending, WORDS("h5", "hdf5", "hdf", "he5", "h5ad", "nwb", "nxs", "cxi",
					    "nc", "nc4")))
		return FORMAT_HDF5;
	if (stretch_is_one_of(ending, WORDS("tif", "tiff", "jp2")))
		return FORMAT_RASTER;
	if (stretch_is_one_of(ending, WORDS("zarray", "zattrs", "zgroup", "zmetadata")) ||
	    text_ends_with(path, "/zarr.json") || strstr(path, ".zarr/") || names_chunk(path))
		return FORMAT_ZARR;
	return FORMAT_OTHER;
}
