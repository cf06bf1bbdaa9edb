/* The profiler's part of a result. */
#pragma once

#include "record/result.h"

struct profile_report {
	ARRAY(struct profile_row) rows;
	ARRAY(struct info) versions;
	/* In the order of the ledger's rows; NULL where the line is not known. */
	ARRAY(const char *) request_sites, file_access_sites;
	const char *remark; /* On what the profile lacks; NULL if nothing. */
	/* As in struct result. */
	int64_t profile_samples, cpu_samples;
	const char *cpu_sampler;
	double gil_held, gil_waiters;
	struct map strings;
};

#define PROFILE_REPORT_EMPTY                                  \
	((struct profile_report){ .profile_samples = UNKNOWN, \
				  .cpu_samples = UNKNOWN,     \
				  .gil_held = NAN,            \
				  .gil_waiters = NAN })

static inline void profile_report_free(struct profile_report *report)
{
	array_free(&report->rows);
	array_free(&report->versions);
	array_free(&report->request_sites);
	array_free(&report->file_access_sites);
	map_free(&report->strings);
}
