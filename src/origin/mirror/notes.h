/* What a client that the probe cannot see asked and got, so that the run has a ledger even so. */
#pragma once

#include "origin/access_log.h"
#include "origin/mirror/client.h"

/* Each does nothing for any other client, or before the client is greeted. */
void notes_add_opening(const struct client *client, const struct mirror_source *source);
void notes_add_exchange(const struct client *client, const struct mirror_source *source,
			const struct exchange *exchange, bool is_tls);
void notes_add_closing(const struct client *client, const struct mirror_source *source);
