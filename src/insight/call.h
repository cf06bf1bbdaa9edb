/* A request as the rules see it. */
#pragma once

#include "base/text.h"
#include "record/ledger.h"

struct call {
	const struct request *request;
	size_t url_bytes; /* How much of its URL names the object: not a query that changes. */
	uint64_t object;  /* A hash of that much. */
	double start_s, end_s;
	double wait_s;	/* Until the response began, or until it was given up. */
	double share_s; /* Of the time in flight: each moment is split among its requests. */
	double retry_s; /* When it was sent again after failing, in any phase; or NAN. */
	int64_t bytes;	/* Of the response's body. */
	bool failed;	/* 403, 408, 429, 5xx, or no whole response. */
	bool alone;	/* It overlapped no other. */
};

bool call_is(const struct call *call, const char *method);
bool call_is_answered(const struct call *call); /* Whole, and not as a failure. */
bool request_is_redirect(const struct request *request);
bool call_is_listing(const struct call *call);
/* Asks what is there rather than for data: a HEAD, a listing, or a Zarr metadata file. */
bool call_is_probe(const struct call *call);
/* The size of the range that the server disregarded, 0 if it is not known; else UNKNOWN. */
int64_t call_ignored_range_bytes(const struct call *call);
struct hint call_path(const struct call *call); /* Short enough for a sentence. */
