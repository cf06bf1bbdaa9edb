/*
 * What the fuzz targets share. An input is a list of steps, each a byte of flags, two bytes of
 * length and that many bytes.
 */
#pragma once

#include <assert.h>

#include "capture/ledger/channel.h"
#include "capture/ledger/dissection.h"
#include "capture/parse/cursor.h"
#include "tests/capture/finish.h"

enum { STEP_FROM_SERVER = 1, STEP_UNSEEN = 2, STEP_KEYS = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline struct cursor next_step(struct cursor *in, uint32_t *flags)
{
	*flags = cursor_number(in, 1);
	size_t length = cursor_number(in, 2);
	return cursor_part(in, smaller(length, in->left));
}

/* Whatever went in, what comes out must hang together. */
static inline void check_result(const struct result *result)
{
	const struct figures *figures = &result->figures;
	int64_t rows = (int64_t)result->ledger.requests.count;
	if (result->requests_lower_bound) {
		assert(figures->requests == (rows ? rows : UNKNOWN));
		assert(figures->max_concurrency == UNKNOWN && isnan(figures->in_flight_s));
	} else {
		assert(figures->requests == rows);
		assert(figures->max_concurrency <= rows && figures->in_flight_s >= 0);
	}
	array_each(request, &result->ledger.requests) {
		assert(request->end_s >= request->start_s);
		assert(request->body_bytes >= 0 && request->body_bytes_up >= 0);
		assert(request->exact || !result->requests_exact);
	}
}

static inline void fuzz_parser(parser_new_fn *start, struct cursor in)
{
	struct dissection dissection;
	dissection_init(&dissection);
	struct layer layer = dissection_add_connection(&dissection, 0);
	layer_connection(&layer)->peer = "127.0.0.1:80";
	struct parser *parser = start(&layer);
	for (int step = 0; in.left; step++) {
		uint32_t flags;
		struct cursor bytes = next_step(&in, &flags);
		struct piece piece = { flags & STEP_FROM_SERVER ? SERVER : CLIENT,
				       flags & STEP_UNSEEN ? NULL : bytes.at, bytes.left, step,
				       step };
		if (flags & STEP_KEYS)
			keyring_add_lines(&dissection.keyring, (const char *)bytes.at, bytes.left);
		else if (bytes.left)
			parser->feed(parser, piece);
	}
	parser->close(parser, (struct stream_end){ NAN, SERVER, true });
	keyring_trim(&dissection.keyring, 0);
	array_each(request, &dissection.ledger.requests)
		assert(request->exact || layer_notes(&layer)->hides_requests);
	dissection_free(&dissection);
}
