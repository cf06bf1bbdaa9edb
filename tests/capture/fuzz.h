/*
 * What the fuzz targets share. An input is a list of steps, each a byte of flags, two bytes of
 * length and that many bytes.
 */
#pragma once

#include <assert.h>

#include "capture/channel.h"
#include "capture/cursor.h"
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
	assert(result->figures.requests == (int64_t)result->ledger.requests.count);
	assert(result->figures.max_concurrency <= result->figures.requests);
	assert(result->figures.in_flight_s >= 0);
	array_each(request, &result->ledger.requests) {
		assert(request->end_s >= request->start_s);
		assert(request->body_bytes >= 0 && request->body_bytes_up >= 0);
		assert(request->exact || !result->requests_exact);
	}
}

static inline void fuzz_reader(struct reader *(*start)(const struct site *site), struct cursor in)
{
	struct dissection dissection = { 0 };
	struct site site = { &dissection };
	keyring_init(&dissection.keyring);
	ledger_add_connection(&dissection.ledger)->peer = "127.0.0.1:80";
	struct reader *reader = start(&site);
	for (int step = 0; in.left; step++) {
		uint32_t flags;
		struct cursor bytes = next_step(&in, &flags);
		struct piece piece = { flags & STEP_FROM_SERVER ? SERVER : CLIENT,
				       flags & STEP_UNSEEN ? NULL : bytes.at, bytes.left, step,
				       step };
		if (flags & STEP_KEYS)
			keyring_add_lines(&dissection.keyring, (const char *)bytes.at, bytes.left);
		else if (bytes.left)
			reader->feed(reader, piece);
	}
	reader->close(reader, (struct ending){ NAN, true });
	keyring_trim(&dissection.keyring, 0);
	array_each(request, &dissection.ledger.requests)
		assert(request->exact || dissection.hides_requests);
	keyring_free(&dissection.keyring);
	ledger_free(&dissection.ledger);
}
