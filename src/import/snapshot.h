/*
 * A private copy of another database. Opening the original could migrate it, fold in its log or
 * mark its runs as interrupted, while a netbench on another machine is still writing them.
 */
#pragma once

#include "db/db.h"

struct snapshot { /* All zeros may be closed. */
	const char *original;
	char *folder, *path;
	struct db *db;
};

int snapshot_open(struct snapshot *snapshot, const char *path, struct error *err);
/* Turns an error about the copy into bad input that names the original. Returns -1. */
int snapshot_blame(const struct snapshot *snapshot, struct error *err);
void snapshot_close(struct snapshot *snapshot);
#define scoped_snapshot __attribute__((cleanup(snapshot_close)))
