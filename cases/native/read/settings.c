#include "cases/native/read/settings.h"

#define AT(field) offsetof(struct read_settings, field)

static const struct option_spec options[] = {
	{ "dataset", "NAME", OPTION_TEXT, AT(dataset), "the array inside a group or file" },
	{ "slice", "SLICE", OPTION_TEXT, AT(slice), "what to read, as in NumPy: 0:100,:,-1" },
	{ "mode", "all|chunks", OPTION_CHOICE, AT(mode),
	  "keep it all (default), or go chunk by chunk in bounded memory" },
	{ "concurrency", "N", OPTION_POSITIVE, AT(limits.concurrency),
	  "chunks in flight (default: by their size)" },
	{ "threads", "N", OPTION_POSITIVE, AT(limits.threads),
	  "threads that decode (default: one a core)" },
	{ "output,o", "FILE", OPTION_TEXT, AT(output),
	  "save the bytes read; - is standard output" },
	{ "format", "NAME", OPTION_TEXT, AT(format), "the format, instead of detecting it" },
	{ "block", "SIZE", OPTION_SIZE, AT(block_bytes),
	  "read a single file in ranges of this size" },
	{ "retries", "N", OPTION_COUNT, AT(store.retries),
	  "further attempts at a request that fails (default 10)" },
	{ "stall-timeout", "SECONDS", OPTION_SECONDS, AT(store.stall_s),
	  "give up an attempt after this silence (default 10)" },
	{ "replay", "FILE", OPTION_TEXT, AT(replay), "repeat the HTTP requests listed in FILE" },
	{ 0 },
};

const struct read_settings read_defaults = { .mode = "all", .store = STORE_DEFAULTS };

const struct usage read_usage = {
	.command = "read",
	.synopsis = "PATH_OR_URL [OPTION]...\n--replay FILE [--concurrency N]",
	.summary = "Read an array or an object as fast as the link and the cores allow",
	.options = options,
	.example = "netbench read s3://bucket/cube.zarr --slice :,:,200\n"
		   "netbench read https://example.org/big.bin --block 8MiB --concurrency 16",
	.most_words = ANY_NUMBER,
};
