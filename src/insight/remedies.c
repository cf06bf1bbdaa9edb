#include "insight/remedies.h"

#include <inttypes.h>

#include "base/text.h"

#define ANY_FORMAT (FORMAT_OTHER | FORMAT_HDF5 | FORMAT_ZARR | FORMAT_RASTER)
/* Archives often name their files by an id, so a name that says nothing may be any format. */
#define MAYBE(format) (FORMAT_OTHER | (format))

#define GDAL "rasterio osgeo"
#define BLOCK_CACHE \
	"fs.open(url, cache_type=\"blockcache\", block_size={bytes}, cache_options={\"maxblocks\": {count}})"
#define CHUNK_CACHE_CAUSE \
	"HDF5 reads and decompresses a chunk again whenever it does not fit the chunk cache, or the dataset was closed. "
#define WRITE_CACHE_CAUSE \
	"HDF5 does that for each write to a part of a chunk, unless the chunk stays in the chunk cache. "

/* The first row that fits is taken, and each need ends with one that always fits. */
static const struct remedy {
	enum need need;
	unsigned formats;
	const char *libraries; /* Any one of these modules; "zarr=2." is a version's start. */
	const char *text;
} remedies[] = {
	{ NEED_CONCURRENCY, FORMAT_ZARR, "zarr=3.",
	  "zarr sends at most 10 requests at once by default. Raise that with zarr.config.set({\"async.concurrency\": 64})." },
	{ NEED_CONCURRENCY, ANY_FORMAT, NULL,
	  "Send more requests at once, or fewer and larger ones." },

	{ NEED_WORKERS, ANY_FORMAT & ~FORMAT_HDF5, "dask",
	  "dask reads one chunk on each thread, and by default has one thread for each core. If it does the reading, raise that with dask.config.set(num_workers={count})." },
	{ NEED_WORKERS, ANY_FORMAT, NULL, "Read on {count} threads." },

	{ NEED_OVERLAP, MAYBE(FORMAT_ZARR), "zarr=2.11.",
	  "zarr 2.11 fetches one chunk at a time from an fsspec mapper. Open the array as zarr.open(zarr.storage.FSStore(url, mode=\"r\"), mode=\"r\"), and select many chunks in one call." },
	{ NEED_OVERLAP, FORMAT_ZARR, "zarr",
	  "zarr overlaps only the requests of one selection. Select all that you need in one call, such as array[0:100], rather than in a loop." },
	{ NEED_OVERLAP, MAYBE(FORMAT_HDF5), "h5py netCDF4",
	  "HDF5 reads one piece at a time, even from several threads. Split the work among processes, or index the file with kerchunk and read it through zarr, which fetches chunks together." },
	{ NEED_OVERLAP, MAYBE(FORMAT_RASTER), GDAL,
	  "GDAL overlaps only the requests of one read. Read one large window rather than many small ones, or open and read each file on a thread of its own." },
	{ NEED_OVERLAP, ANY_FORMAT, NULL,
	  "Unless each request depends on the reply to the last, send them together, such as from a pool of 32 threads." },

	{ NEED_BLOCK_CACHE, MAYBE(FORMAT_HDF5), "h5py netCDF4",
	  "HDF5 reads one piece at a time, so make the pieces fewer: open the file with fsspec, as " BLOCK_CACHE
	  ", and pass that to h5py or h5netcdf." },
	{ NEED_BLOCK_CACHE, MAYBE(FORMAT_RASTER), GDAL,
	  "Make GDAL fetch larger blocks: set CPL_VSIL_CURL_CHUNK_SIZE={bytes} in the environment." },
	{ NEED_BLOCK_CACHE, FORMAT_ZARR, "zarr",
	  "zarr fetches each chunk of a shard by itself, unless the whole shard is selected. Select whole shards and slice them in memory, or read with tensorstore, which joins neighbouring chunks." },
	{ NEED_BLOCK_CACHE, ANY_FORMAT & ~FORMAT_ZARR, "fsspec",
	  "Read through a block cache: " BLOCK_CACHE "." },
	{ NEED_BLOCK_CACHE, ANY_FORMAT, NULL,
	  "Fetch larger ranges, of about {bytes} bytes, and keep them in memory." },

	{ NEED_LESS_READ_AHEAD, ANY_FORMAT, "fsspec",
	  "fsspec reads several megabytes ahead by default. Open the file as " FSSPEC_SMALL_BLOCKS
	  "." },
	{ NEED_LESS_READ_AHEAD, ANY_FORMAT, NULL, "Lower the reader's block size or read-ahead." },

	{ NEED_CHUNK_CACHE, MAYBE(FORMAT_HDF5), "h5py",
	  CHUNK_CACHE_CAUSE
	  "Keep the dataset in a variable and open the file as h5py.File(..., rdcc_nbytes={bytes}), or read a whole chunk at a time." },
	{ NEED_CHUNK_CACHE, MAYBE(FORMAT_HDF5), "netCDF4",
	  CHUNK_CACHE_CAUSE
	  "Call netCDF4.set_chunk_cache({bytes}) before opening the file, or read a whole chunk at a time." },
	{ NEED_CHUNK_CACHE, FORMAT_HDF5, NULL,
	  CHUNK_CACHE_CAUSE
	  "Keep the dataset open and set the file's rdcc_nbytes to {bytes}, or read a whole chunk at a time." },
	{ NEED_CHUNK_CACHE, FORMAT_ZARR, NULL,
	  "Zarr reads and decompresses a chunk again for each selection that touches it. Select whole chunks, and slice them in memory." },
	{ NEED_CHUNK_CACHE, ANY_FORMAT, NULL,
	  "Keep what was read in memory. If these are compressed chunks, read a whole chunk at a time, or enlarge the library's chunk cache." },

	{ NEED_NO_CHUNK_CACHE, ANY_FORMAT, "netCDF4",
	  "Turn the cache off with netCDF4.set_chunk_cache(0) before opening the file." },
	{ NEED_NO_CHUNK_CACHE, ANY_FORMAT, NULL,
	  "Turn the cache off by opening the file with rdcc_nbytes=0." },

	{ NEED_SHARD_INDEX_CACHE, ANY_FORMAT, NULL,
	  "A shard's index is fetched again for each selection. Select all that you need from a shard in one call." },

	{ NEED_RANGES, MAYBE(FORMAT_HDF5), "fsspec",
	  "Read the file in place, without simplecache or a download: " FSSPEC_SMALL_BLOCKS "." },
	{ NEED_RANGES, ANY_FORMAT, NULL,
	  "If the format allows it, fetch only the part that you need, with range requests." },

	{ NEED_LOCAL_COPY, ANY_FORMAT & ~FORMAT_ZARR, "fsspec",
	  "Download the file once with fsspec.open(\"simplecache::\" + url), or use a server that supports ranges." },
	{ NEED_LOCAL_COPY, ANY_FORMAT, NULL,
	  "Download the file once and read the copy, or use a server that supports ranges." },

	{ NEED_CONSOLIDATED_METADATA, ANY_FORMAT, "xarray",
	  "Run zarr.consolidate_metadata(store) once, which needs write access, and open it with xarray.open_zarr(url, consolidated=True)." },
	{ NEED_CONSOLIDATED_METADATA, ANY_FORMAT, "zarr",
	  "Run zarr.consolidate_metadata(store) once, which needs write access, and open it with zarr.open_consolidated(url, mode=\"r\")." },
	{ NEED_CONSOLIDATED_METADATA, ANY_FORMAT, NULL,
	  "Consolidate the store's metadata, if your reader supports that, so that one request brings it all." },

	{ NEED_NO_SIDECARS, ANY_FORMAT, GDAL,
	  "GDAL looks for overviews, masks and other side files. If there are none, set GDAL_DISABLE_READDIR_ON_OPEN=EMPTY_DIR in the environment." },
	{ NEED_NO_SIDECARS, ANY_FORMAT, NULL,
	  "If the reader is GDAL and the file needs no side files, set GDAL_DISABLE_READDIR_ON_OPEN=EMPTY_DIR in the environment." },

	{ NEED_NO_LISTING, ANY_FORMAT, GDAL,
	  "GDAL lists a file's folder when it opens the file. If it needs no side files, set GDAL_DISABLE_READDIR_ON_OPEN=EMPTY_DIR in the environment." },
	{ NEED_NO_LISTING, ANY_FORMAT, NULL,
	  "Open objects by their full names rather than by a pattern, list a narrower prefix, or save the list for later runs." },

	{ NEED_WHOLE_WRITES, FORMAT_ZARR, NULL,
	  "Zarr can change a part of a chunk or shard only by rewriting all of it. Collect the values in memory, and write whole chunks or shards." },
	{ NEED_WHOLE_WRITES, ANY_FORMAT, NULL,
	  "Collect the changes in memory and write each object once." },

	{ NEED_WRITE_CACHE, MAYBE(FORMAT_HDF5), "h5py",
	  WRITE_CACHE_CAUSE
	  "Keep the dataset in a variable and open the file as h5py.File(..., rdcc_nbytes={bytes}), or write a whole chunk at a time." },
	{ NEED_WRITE_CACHE, FORMAT_HDF5, NULL,
	  WRITE_CACHE_CAUSE
	  "Write a whole chunk at a time, or enlarge that cache to {bytes} bytes." },
	{ NEED_WRITE_CACHE, ANY_FORMAT, NULL,
	  "Collect the changes in memory, and write each part of the file once." },

	{ NEED_NO_EXPECT, ANY_FORMAT, "botocore",
	  "Stop botocore from asking, before any client or s3fs is made: botocore.handlers.BUILTIN_HANDLERS.remove((\"before-call.s3\", botocore.handlers.add_expect_header))." },
	{ NEED_NO_EXPECT, ANY_FORMAT, NULL,
	  "Leave out the header \"Expect: 100-continue\". With curl, pass -H 'Expect:'." },

	{ NEED_ONE_SESSION, ANY_FORMAT, "requests",
	  "If you call requests.get(), make one requests.Session() and call its get() instead. Otherwise, check that the server keeps connections open." },
	{ NEED_ONE_SESSION, ANY_FORMAT, NULL,
	  "Use one session or client for all requests, and check that the server keeps connections open." },

	{ NEED_NO_CREDENTIAL_SEARCH, ANY_FORMAT, NULL,
	  "Cloud libraries look there for credentials when they are given none. Give them yours, or open public data anonymously, as with s3fs's anon=True." },
};

/* The profile notes each loaded module's version under the module's name. */
bool has_library(const struct result *result, const char *libraries)
{
	scoped_free char *words = xstrdup(libraries);
	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		const char *version = result_info(result, strsep(&word, "="));
		if (version && text_starts_with(version, text_or_empty(word)))
			return true;
	}
	return false;
}

static char *fill_in(const char *text, const char *place, int64_t value)
{
	scoped_free char *number = xasprintf("%" PRId64, value);
	return text_replace(text, place, number);
}

static const struct remedy *find(const struct evidence *evidence, enum need need, const char *name)
{
	enum file_format format = file_format_of(name);
	const struct remedy *row = remedies;
	while (row->need != need || !(row->formats & format) ||
	       (row->libraries && !has_library(evidence->result, row->libraries)))
		row++;
	return row;
}

bool remedy_knows_library(const struct evidence *evidence, enum need need, const char *name)
{
	return find(evidence, need, name)->libraries;
}

void remedy_add(struct buffer *message, const struct evidence *evidence, enum need need,
		const char *name, struct remedy_values values)
{
	scoped_free char *sized =
		fill_in(find(evidence, need, name)->text, "{bytes}", values.bytes);
	scoped_free char *text = fill_in(sized, "{count}", values.count);
	buffer_add_text(message, text);
}
