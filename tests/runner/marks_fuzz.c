#include <assert.h>

#include "run/marks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	struct marks_report report;
	struct marks marks;
	marks_begin(&marks, &report, "read");
	marks.zero_ns = 1000;
	marks_feed(&marks, (const char *)bytes, length / 2, 2000);
	marks_feed(&marks, (const char *)bytes + length / 2, length - length / 2, 3000);
	marks_finish(&marks, 4000);
	for (size_t i = 1; i < report.spans.count; i++)
		assert(report.spans.items[i].start_s >= report.spans.items[i - 1].start_s &&
		       report.spans.items[i].start_s <= 3e-6);
	marks_report_free(&report);
	return 0;
}
