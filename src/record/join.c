#include "record/join.h"

void result_join_figures(struct result *result, const struct run_figures *figures)
{
	int64_t measured = result_find_phase(result, result->measure);
	for (size_t i = 0; i < figures->phases.count; i++)
		figures_merge(&result->phases.items[i].figures, &figures->phases.items[i]);
	if (!result->measure)
		figures_merge(&result->figures, &figures->whole);
	else if (measured != UNKNOWN)
		figures_merge(&result->figures, &result->phases.items[measured].figures);
}

void result_join_capture(struct result *result, struct capture_report *report)
{
	ledger_free(&result->ledger);
	result->ledger = report->ledger;
	report->ledger = (struct ledger){ 0 };
	result->attribution = report->attribution;
	result->dropped_packets = report->dropped_packets;
	result->requests_exact = report->requests_exact;
	result->requests_lower_bound = report->requests_lower_bound;
	result->files_exact = report->files_exact;
	result_join_figures(result, &report->figures);
}
