/* The user's AWS keys and settings, from the variables and files that AWS's own tools read. */
#pragma once

#include <stdbool.h>

#include "base/strlist.h"

struct account { /* What is not set is NULL. */
	const char *key_id, *secret, *session_token;
	const char *region, *endpoint;
	const char *profile;   /* Its name, if the keys come from one. */
	bool pays;	       /* The user has agreed to pay for a requester-pays bucket. */
	struct strlist stored; /* The profile's NAME=VALUE, into which the rest may point. */
};

void account_load(struct account *account);
void account_free(struct account *account);
