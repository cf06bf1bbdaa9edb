/* Ends a dissection as the runner does. */
#pragma once

#include "capture/packets/dissector.h"
#include "record/join.h"

/* Goes by the result's spans, total_s and dropped_packets. */
static inline void finish_into(struct dissector *dissector, struct result *result)
{
	scoped_capture_report struct capture_report report = CAPTURE_REPORT_EMPTY;
	struct run_timeline timeline = result_timeline(result, 0);
	report.dropped_packets = result->dropped_packets;
	dissector_finish(dissector, &timeline, &report);
	result_join_capture(result, &report);
}
