/* A capture's part of a result. */
#pragma once

#include "record/ledger.h"

struct capture_report {
	struct ledger ledger;
	struct run_figures figures;
	/* As in struct result. A source leaves unknown what it does not look at. */
	const char *attribution;
	int64_t dropped_packets, requests_exact, requests_lower_bound, files_exact;
	const char *remark; /* What it could not see, or NULL. It is one of the ledger's strings. */
};

#define CAPTURE_REPORT_EMPTY                                       \
	((struct capture_report){ .figures = { FIGURES_UNKNOWN },  \
				  .dropped_packets = UNKNOWN,      \
				  .requests_exact = UNKNOWN,       \
				  .requests_lower_bound = UNKNOWN, \
				  .files_exact = UNKNOWN })

static inline void capture_report_free(struct capture_report *report)
{
	ledger_free(&report->ledger);
	run_figures_free(&report->figures);
}
#define scoped_capture_report __attribute__((cleanup(capture_report_free)))
