#include "cases/native/read/settings.h"

#include "base/text.h"

#define MOST_READAHEAD 1000000
#define MOST_BLOCK_BYTES (INT64_C(1) << 32)

#define AT(field) offsetof(struct read_settings, field)

static const struct option_spec options[] = {
	{ "dataset", "NAME", OPTION_TEXT, AT(dataset), "the array to read inside a group or file" },
	{ "slice", "SLICE", OPTION_TEXT, AT(slice), "what to read, as in NumPy: 0:100,:,-1" },
	{ "mode", "all|chunks", OPTION_CHOICE, AT(mode),
	  "keep all in memory (default), or discard each chunk once read" },
	{ "concurrency", "N", OPTION_POSITIVE, AT(limits.concurrency),
	  "fetch up to N chunks at once (default: depends on their size)" },
	{ "threads", "N", OPTION_POSITIVE, AT(limits.threads),
	  "the number of decoding threads (default: one per core)" },
	{ "output,o", "FILE", OPTION_TEXT, AT(output),
	  "save the bytes read; - is standard output" },
	{ "format", "NAME", OPTION_TEXT, AT(format), "the format, instead of detecting it" },
	{ "block", "SIZE", OPTION_SIZE, AT(block_bytes),
	  "read a single file in ranges of this size" },
	{ "retries", "N", OPTION_COUNT, AT(store.retries),
	  "how often to retry a request that fails (default 10)" },
	{ "stall-timeout", "SECONDS", OPTION_SECONDS, AT(store.stall_s),
	  "give up an attempt if nothing arrives for this long (default 10)" },
	{ "denied-is-missing", NULL, OPTION_FLAG, AT(store.denied_is_missing),
	  "treat a chunk that S3 answers with 403 as never written" },
	{ "include-open", NULL, OPTION_FLAG, AT(include_open),
	  "with --dataset, count opening the file as part of the read phase" },
	{ "replay", "FILE", OPTION_TEXT, AT(replay), "repeat the HTTP requests listed in FILE" },
	{ "map", "FILE", OPTION_TEXT, AT(map),
	  "identify the datasets for the reads listed in FILE (used by map)" },
	{ 0 },
};

static const struct option_spec hdf5_options[] = {
	{ "method", "library|direct", OPTION_CHOICE, AT(method),
	  "HDF5: read with H5Dread, or decode raw chunks on threads" },
	{ "chunk-cache", "SIZE", OPTION_SIZE, AT(chunk_cache_bytes),
	  "HDF5: the size of the library's cache of decoded chunks" },
	{ "processes", "N", OPTION_POSITIVE, AT(stream.processes),
	  "HDF5: read with worker processes" },
	{ "batch", "N", OPTION_POSITIVE, AT(stream.batch_frames),
	  "HDF5: the number of frames in each read" },
	{ "readahead", "N", OPTION_COUNT, AT(stream.readahead),
	  "HDF5: blocks to fetch ahead, or batches to queue in a stream" },
	{ "download", "FILE", OPTION_TEXT, AT(download),
	  "HDF5: copy the whole file here first, and read the copy" },
	{ "write-index", "FILE", OPTION_TEXT, AT(write_index),
	  "HDF5: write an index for LINDI and fsspec" },
	{ "stream", "SINK", OPTION_TEXT, AT(stream.sink),
	  "HDF5: send frames in order to null, - or tcp://HOST:PORT" },
	{ "rate", "HZ", OPTION_NUMBER, AT(stream.rate_hz), "stream this many frames a second" },
	{ "frames", "N", OPTION_POSITIVE, AT(stream.frames), "end the stream after N frames" },
	{ "loop-from-memory", "N", OPTION_POSITIVE, AT(stream.loop_frames),
	  "load N frames into memory, and stream them repeatedly" },
	{ 0 },
};

const struct read_settings read_defaults = {
	.mode = "all",
	.store = STORE_DEFAULTS,
	.chunk_cache_bytes = -1,
	.stream.readahead = -1,
};

const struct usage read_usage = {
	.command = "read",
	.synopsis = "PATH_OR_URL [OPTION]...\nFILE... --dataset NAME --stream SINK [OPTION]...\n"
		    "--replay FILE [--concurrency N]",
	.summary = "Read an array or a file with netbench's own fast reader",
	.options = options,
	.more_options = hdf5_options,
	.example = "netbench read s3://bucket/cube.zarr --slice :,:,200\n"
		   "netbench read frames.h5 --dataset entry/data --stream tcp://localhost:9000\n"
		   "netbench read https://example.org/big.bin --block 8MiB --concurrency 16",
	.most_words = ANY_NUMBER,
};

int read_settings_check_hdf5(const struct read_settings *settings, const struct strlist *locations,
			     struct error *err)
{
	const struct stream_settings *stream = &settings->stream;
	bool is_direct = text_equal(settings->method, "direct");
	bool has_cache = settings->chunk_cache_bytes >= 0;
	bool keeps = settings->output || !text_equal(settings->mode, "all");
	const struct {
		bool applies;
		const char *complaint;
	} rules[] = {
		{ locations->count > 1 && !stream->sink,
		  "several files are read only with --stream" },
		{ settings->write_index && (settings->dataset || stream->sink),
		  "--write-index indexes the whole file; leave out --dataset and --stream" },
		{ !settings->dataset && (stream->sink || settings->slice || keeps || has_cache ||
					 stream->processes || stream->batch_frames),
		  "name what to read with --dataset; without it the file is only opened" },
		{ !stream->sink && (stream->rate_hz > 0 || stream->frames || stream->loop_frames),
		  "--rate, --frames and --loop-from-memory need --stream" },
		{ stream->sink && (keeps || settings->download),
		  "--stream takes no --output, --mode or --download" },
		{ is_direct && has_cache,
		  "--method direct has no chunk cache; leave out either it or --chunk-cache" },
		{ is_direct && stream->batch_frames && !stream->sink,
		  "--batch needs --stream or --method library" },
		{ stream->processes > MAX_THREADS, "--processes takes at most 1024" },
		{ stream->readahead > MOST_READAHEAD, "--readahead takes at most 1000000" },
		{ settings->block_bytes > MOST_BLOCK_BYTES, "--block takes at most 4GiB for HDF5" },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(rules); i++)
		if (rules[i].applies)
			return error_input(err, "%s", rules[i].complaint);
	return 0;
}

int read_settings_refuse_hdf5(const struct read_settings *settings, const char *location,
			      struct error *err)
{
	for (const struct option_spec *option = hdf5_options; option->name; option++) {
		bool is_text = option->type == OPTION_TEXT || option->type == OPTION_CHOICE;
		if (memcmp((const char *)settings + option->offset,
			   (const char *)&read_defaults + option->offset,
			   is_text ? sizeof(char *) : sizeof(int64_t)) != 0)
			return error_input(err, "--%s is for HDF5 files, and %s is not one",
					   option->name, location);
	}
	return 0;
}
