/* What an origin has to tell of its mirror, as lines of a kind and a sentence. */
#pragma once

#include <stdint.h>

#include "base/error.h"

enum journal_kind {
	/* These make a run's result worthless. */
	JOURNAL_MISSING, /* Offline, and not in the mirror. */
	JOURNAL_MIXED,	 /* An object changed after some of its old bytes had been served. */
	/* These may explain why it failed. */
	JOURNAL_UNREACHABLE,
	JOURNAL_DISTRUSTED,
	/* These are worth knowing. */
	JOURNAL_REFUSED,
	JOURNAL_UNSTORED,
	JOURNAL_CHANGED,
	JOURNAL_REDACTED,
	JOURNAL_FETCHED, /* One for each request that was passed on. */
	JOURNAL_KINDS
};
extern const char *const journal_names[JOURNAL_KINDS];

/* Redacts the sentence. With an `fd` of -1, it goes to the user, unless it only tells of a fetch.
 */
void journal_add(int fd, enum journal_kind kind, const char *format, ...) PRINTF_LIKE(3);

struct journal {
	int64_t counts[JOURNAL_KINDS];
	char *first[JOURNAL_KINDS]; /* The sentence, or NULL. */
};
int journal_read(struct journal *journal, const char *path); /* 0, or -1 with errno set. */
void journal_free(struct journal *journal);
#define scoped_journal __attribute__((cleanup(journal_free)))
