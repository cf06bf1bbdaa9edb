/* Any text as a result file of asv, nwb_benchmarks or a driver. */
#include <stdint.h>

#include "import/foreign.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error err;
	scoped_json_file struct json_file file = { 0 };
	scoped_foreign struct foreign foreign = { 0 };
	if (json_file_parse(&file, "absent/fuzz.json", (const char *)data, size, &err) < 0 ||
	    foreign_read(&foreign, &file, &err) < 0)
		return 0;
	/* The database and the reports rely on these. */
	array_each(result, &foreign.runs) {
		scoped_json cJSON *params = cJSON_Parse(result->params);
		if (!cJSON_IsObject(params) || !result->case_name || result->figures.wall_s < 0 ||
		    result->status == STATUS_RUNNING)
			abort();
	}
	return 0;
}
