/* What a run did with files: a row for each file, and for each read or write of a data file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct file { /* Its totals are of the whole run, however many accesses have rows. */
	const char *path;
	bool is_code; /* An interpreter, a library or the system loaded it: in no figure. */
	bool mapped;  /* What was read through a mapping is in none of the counts. */
	int64_t opens, failed_opens;
	int64_t reads, bytes_read, distinct_bytes_read;
	int64_t writes, bytes_written;
	double io_s; /* Inside its reads and writes. */
};

struct file_access {
	int64_t file;  /* An index into the ledger's files. */
	int64_t phase; /* An index into the run's phases. */
	int64_t pid;
	int64_t offset, bytes;
	double start_s, end_s;
	const char *site;
	bool is_write;
};
