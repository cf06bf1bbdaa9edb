/* Which failed requests left the program without what it had asked for. */
#pragma once

#include "insight/evidence.h"

#define SHORTEST_TIMEOUT_S 0.25 /* What a client gives up sooner, it has chosen to do without. */

struct losses { /* In order of start. */
	const struct access **items;
	size_t count, capacity;
};

/*
 * Gathers the wrong replies, or else all other failures.
 * A failure is no loss if it was tried again, if other requests brought the same bytes, if the
 * client withdrew it before it was due, or if it only asked what is there. After
 * evidence_map_reads.
 */
void losses_gather(struct losses *losses, const struct evidence *evidence, bool wrong_replies);
void losses_free(struct losses *losses);
#define scoped_losses __attribute__((cleanup(losses_free)))

/* Whether a URL's or a peer's host is where cloud libraries look for a machine's credentials. */
bool is_credential_service(const char *url_or_peer);
