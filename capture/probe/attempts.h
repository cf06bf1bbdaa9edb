/* What comes before a connection's first byte, as rows of a ledger: look-ups and failed connects.
 */
#pragma once

#include "capture/parse/parser.h"
#include "capture/probe/event.h"

/* Adds a row for a PROBE_LOOKUP that went from start_s to end_s, unless it was of an address. */
void attempts_add_lookup(struct dissection *dissection, const struct probe_event *event,
			 double start_s, double end_s);
void attempts_fail_connect(const struct layer *layer, int error);

/* These two take finished ledgers. */
/* Gives each look-up's time to the first connection that was then made to its name. */
void attempts_match_lookups(struct ledger *ledger);
/* Completes a ledger of packets from what the probe saw of the same run. */
void attempts_merge(struct ledger *packets, const struct ledger *probe);
