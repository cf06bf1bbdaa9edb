/* Fills in a request's row in the ledger, whichever version of HTTP it was read from. */
#pragma once

#include <string.h>

#include "base/buffer.h"
#include "capture/reader.h"

#define NO_ROW SIZE_MAX /* A row is an index into the ledger's requests. */
/* Any other cause of unseen bytes has given its own reason before they reach a reader. */
#define REASON_CUT "its packets were cut short by the capture's snap length"

struct slice { /* Text off the wire, which no NUL ends. */
	const char *at;
	size_t length;
};

static inline struct slice text_slice(const char *text)
{
	return (struct slice){ text, strlen(text) };
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
	return (struct slice){ buffer_text(buffer), buffer->length };
}

/* Both ignore case. */
static inline bool slice_is(struct slice slice, const char *text)
{
	return slice.length == strlen(text) && strncasecmp(slice.at, text, slice.length) == 0;
}
bool slice_has(struct slice slice, const char *word);

/* Consumes leading digits. UNKNOWN if there are none, or more than any real size has. */
int64_t slice_take_number(struct slice *slice, int base);
bool slice_take_prefix(struct slice *slice, const char *prefix); /* Ignores case. */

/* A UTF-8 copy that lives as long as the ledger. */
const char *site_keep(const struct site *site, struct slice text);

/* Valid until the next exchange begins. */
static inline struct request *exchange_row(const struct site *site, size_t row)
{
	return &site->dissection->ledger.requests.items[row];
}

/* A NULL protocol makes it an estimate. */
size_t exchange_begin(const struct site *site, const char *protocol, double start_s);
/* `target` is a path, a whole URL, or a CONNECT's host and port. `host` may be empty. */
void exchange_set_url(const struct site *site, size_t row, struct slice host, struct slice target);
/* Keeps the few headers that diagnosis needs, and never a credential. */
void exchange_add_header(const struct site *site, size_t row, enum side side, struct slice name,
			 struct slice value);
/* Some of the request or its final response went by, of which `body_bytes` were payload. */
void exchange_add_bytes(const struct site *site, size_t row, const struct piece *piece,
			size_t body_bytes);
/* No more of the response will come. NAN stands for the end of the run. */
void exchange_give_up(const struct site *site, size_t row, double time_s);
