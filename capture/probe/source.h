/*
 * The probe as a source of ledgers: of files, and of requests unless packets give those.
 *
 * The library in library/ is preloaded into the case, and copies its calls to shared memory
 * (memory.h). A thread of ours (reader.c) checks those records and makes events of them (lanes.c,
 * turns.c). Socket events go through the same parsers as packets do (sockets.c), and file events
 * become rows of files and accesses (file_ledger.c). unseen.c works out what may be missing.
 */
#pragma once

#include "base/strlist.h"
#include "capture/source.h"

struct probe_options {
	struct strlist keylog_paths; /* Followed as they grow; a file need not exist yet. */
	/* Netbench's own files are in the first, but the case's are in the second, within it. */
	const char *own_folder, *scratch_folder;
	bool no_files;
	/* If not NULL, the requests are this source's. It is taken over, even after a failure. */
	struct capture_source *packets;
};

struct capture_source *probe_source_open(const struct probe_options *options,
					 struct error *err); /* NULL: failed. */
