/*
 * A read-only file driver that makes libhdf5 read through a store. Like libhdf5 it has one state
 * for the whole process, and is used by one thread at a time.
 */
#pragma once

#include "cases/native/hdf5/library.h"
#include "cases/native/pipeline/pipeline.h"

struct driver_watcher {
	/* Asked before each request for blocks; the read fails if it says no. */
	bool (*may_fetch)(void *user, int64_t offset, int64_t end);
	/* Told of each read that libhdf5 makes; `failure` is NULL if it worked. */
	void (*on_read)(void *user, H5FD_mem_t type, int64_t offset, struct bytes bytes,
			const struct error *failure);
	void *user;
};

struct driver_settings {
	/*
	 * Every read is rounded out to blocks, which are cached. With 0, only the small reads of a
	 * remote file are, since its metadata comes a few hundred bytes at a time.
	 */
	int64_t block_bytes;
	int64_t readahead_blocks; /* Fetched in the same request as a block that is needed. */
	bool is_foreign;	  /* The file came from a server, though it may be here now. */
	const struct driver_watcher *watcher; /* May be NULL. It must outlive the file. */
};

/* Returns the file, or H5I_INVALID_HID for hdf5_explain. */
hid_t driver_open(const char *location, struct store *store, struct driver_settings settings);

/* Whether a file from a server was opened. From then on, no link may lead to a local file. */
bool driver_saw_foreign(void);

/* The name of a file that was sought in vain since the last call, or NULL. The caller frees it. */
char *driver_take_absent(void);

/* Between these a thread has libhdf5 to itself, and it reads through that thread's store. */
void driver_enter(struct store *store);
void driver_leave(void);

/*
 * Until it is called again with NULL, a read of raw data reads nothing and is noted in `place`.
 * H5Dread_chunk then finds a chunk in logarithmic time, whereas H5Dget_chunk_info_by_coord goes
 * through the whole index for each one, and over a network fetches it.
 */
void driver_note_reads(struct chunk_place *place);

/* Makes a stored chunk an inline one if all of it has arrived already, in a block of metadata. */
void driver_supply_cached(struct chunk_place *place);
