/*
 * Changes to a mirror. Each is made under one lock on its format file, and either appends to an
 * entry or replaces it with a new file. So readers need no lock, and those who have an entry open
 * keep the version that they began with.
 */
#pragma once

#include "mirror/mirror.h"

struct addition {
	struct mirror_key key;
	const char *url; /* Only for people to read: it must hold no secret. */
	const struct head *head;
	bool replaces; /* Even an entry of the same version. */
	enum entry_record kind;
	int64_t offset, length; /* The length may be 0. */
	const char *bytes;
};

/*
 * Adds what the entry lacks of those bytes, having emptied it if it was of another version, which
 * `*was_other` then says. Returns 0, or -1 with errno set and the mirror still sound.
 */
int mirror_add(struct mirror *mirror, const struct addition *addition, bool *was_other);
bool mirror_remove(struct mirror *mirror,
		   const struct mirror_key *key); /* False if it was not there. */
