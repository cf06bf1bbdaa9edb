/* A run's ledger in the making: what packets and the probe's sockets do alike around the parsers.
 */
#pragma once

#include "capture/parse/parser.h"
#include "record/block.h"
#include "record/capture_report.h"

void dissection_init(struct dissection *dissection);
void dissection_free(struct dissection *dissection); /* All its channels must be closed. */

/* Adds a connection's row, and returns its outermost layer. */
struct layer dissection_add_connection(struct dissection *dissection, double start_s);
/* As text that lives as long as the ledger. An IPv4 address is mapped, as ::ffff:a.b.c.d. */
const char *keep_address(const struct layer *layer, const uint8_t address[16], uint16_t port);

void mark_as_quic(const struct layer *layer);

/* The chance to call keyring_add_lines, so that no queue builds up. */
typedef void want_keys_fn(void *user);
/* Call it between pieces, since new keys set the parsers going. `want_keys` may be NULL. */
void dissection_look_for_keys(struct dissection *dissection, want_keys_fn *want_keys, void *user);

/*
 * Once all channels are closed and all keys added, moves the ledger to an empty report, and sums it
 * up. The parsers' times count from `first_ns`. It is not exact if dropped_packets say so.
 */
void dissection_finish(struct dissection *dissection, int64_t first_ns,
		       const struct run_timeline *run, struct capture_report *report);
/*
 * The same for one block, from a copy of its rows, so that the dissection can go on. Returns false
 * if it has left out a connection for the block's `outbound_only`.
 */
bool dissection_peek(const struct dissection *dissection, int64_t first_ns,
		     const struct run_block *block, struct capture_report *report);
