/* Fills in a request's row in the ledger, whichever version of HTTP it was read from. */
#pragma once

#include "capture/parse/parser.h"

#define NO_ROW SIZE_MAX /* A row is an index into the ledger's requests. */

/* Valid until the next exchange begins. */
static inline struct request *exchange_row(const struct layer *layer, size_t row)
{
	return &layer->dissection->ledger.requests.items[row];
}

/* A NULL protocol makes it an estimate. */
size_t exchange_begin(const struct layer *layer, const char *protocol, double start_s);
/* `target` is a path, a whole URL, or a CONNECT's host and port. `host` may be empty. */
void exchange_set_url(const struct layer *layer, size_t row, struct slice host,
		      struct slice target);
/* Keeps the few headers that diagnosis needs, and never a credential. */
void exchange_add_header(const struct layer *layer, size_t row, enum side side, struct slice name,
			 struct slice value);
/* Some of the request or its final response went by, of which `body_bytes` were payload. */
void exchange_add_bytes(const struct layer *layer, size_t row, const struct piece *piece,
			size_t body_bytes);
/* No more of the response will come, as that side broke off. NAN stands for the end of the run. */
void exchange_give_up(const struct layer *layer, size_t row, double time_s, enum side by);
