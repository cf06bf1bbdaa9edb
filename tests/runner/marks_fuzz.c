#include <assert.h>

#include "run/marks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	scoped_result struct result result;
	struct marks marks;
	result_init(&result);
	marks_begin(&marks, &result, 1000);
	marks_feed(&marks, (const char *)bytes, length / 2, 2000);
	marks_feed(&marks, (const char *)bytes + length / 2, length - length / 2, 3000);
	marks_finish(&marks, 4000);
	for (size_t i = 1; i < result.spans.count; i++)
		assert(result.spans.items[i].start_s >= result.spans.items[i - 1].start_s &&
		       result.spans.items[i].start_s <= 3e-6);
	return 0;
}
