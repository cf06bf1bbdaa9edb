/* What is measured of one run, worked out once for all the rules and for comparisons. */
#pragma once

#include "insight/call.h"
#include "insight/periods.h"
#include "record/result.h"

struct evidence {
	const struct result *result;
	ARRAY(struct call) calls; /* In the order sent. */
	int64_t phase;		  /* The measured one; UNKNOWN for the whole run. */
	double wall_s, cpu_s;	  /* cpu_s is NAN for a saved capture. */
	double in_flight_s;
	double receiving_s; /* With at least one response arriving. */
	double concurrency; /* The mean, while any request is in flight. */
	/* Of the answered requests, NAN without any: the median wait, and one free of queueing. */
	double typical_wait_s, least_wait_s;
	int64_t bytes, peak_bytes_in_flight;
};

/* The result needs its ledger, and must outlive the evidence. Takes O(n log n) in requests. */
void evidence_gather(struct evidence *evidence, const struct result *result);
void evidence_free(struct evidence *evidence);
#define scoped_evidence __attribute__((cleanup(evidence_free)))

/* A setting of the embedded origin: 0 if it is not set, NAN without that origin. */
double evidence_origin(const struct evidence *evidence, const char *key);
