/*
 * What every look said of the line behind the case's reading, kept until the ledger is known.
 *
 * An access takes its line from the looks that fell within it. Most file reads, and requests to a
 * near server, are over between two looks. Such a one takes the line on which the looks on both
 * sides agree, but a short line can hide between two looks at a long one. So that line must be
 * known to read: another access was caught there, or it is inside a package that reads. And no
 * access may have been caught hiding within it.
 */
#pragma once

#include "profile/candidate.h"
#include "record/ledger.h"

struct look {
	double start_s, end_s;
};

struct history { /* All zeros is empty. */
	ARRAY(struct look) looks;
	struct map
		lanes; /* A process's id gives its candidates for files; 0, those for requests. */
	size_t stretch_count;
};

/* After about 10 hours it is full, and later accesses get no line. */
void history_add(struct history *history, const struct observed *observed, struct look look);

/* Each fills `sites` with an entry for every row; NULL where the line is not known. */
void history_place_requests(const struct history *history, const struct ledger *ledger,
			    struct site **sites);
void history_place_file_accesses(const struct history *history, const struct ledger *ledger,
				 struct site **sites);
void history_free(struct history *history);
