/* What is measured of one run, worked out once for all the rules and for comparisons. */
#pragma once

#include "insight/file_use.h"
#include "insight/periods.h"
#include "record/extents.h"

struct evidence {
	const struct result *result;
	struct access_list requests, file_accesses;
	int64_t phase;	      /* The measured one; UNKNOWN for the whole run. */
	double wall_s, cpu_s; /* cpu_s is NAN for a saved capture. */
	double receiving_s;   /* With at least one response arriving. */
	/* Of the answered requests, NAN without any: the median wait, and one free of queueing. */
	double typical_wait_s, least_wait_s;
	double typical_pace; /* Seconds for each byte of a whole body; NAN with too few of them. */
	double connect_delay_s; /* What the embedded origin adds to each connection, or NAN. */

	/* Only after evidence_map_reads. The extents are of the good reads. */
	struct extents request_extents, file_extents;
	struct file_uses files;
	bool *explained; /* For each request: whether a finding accounts for its time. */
};

/* The result needs its ledger, and must outlive the evidence. Each takes O(n log n). */
void evidence_gather(struct evidence *evidence, const struct result *result);
void evidence_map_reads(struct evidence *evidence);
void evidence_free(struct evidence *evidence);
#define scoped_evidence __attribute__((cleanup(evidence_free)))

bool evidence_explains(const struct evidence *evidence, const struct access *request);

/* A setting of the embedded origin: 0 if it is not set, NAN without that origin. */
double evidence_origin(const struct evidence *evidence, const char *key);
