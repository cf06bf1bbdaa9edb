/* Explains a run's bytes by the slice that it wanted, and says which chunks would suit that. */
#pragma once

#include "base/json.h"
#include "cases/native/map/source.h"

/* Adds "slice" to `out`; netbench-map(1) describes it. Returns 0, or -1 with err set. */
int slice_explain(cJSON *out, const struct mapped_source *source,
		  const struct mapped_dataset *dataset, const char *text, struct error *err);

void json_add_shape(cJSON *out, const char *name, const struct shape *shape);
static inline void json_add_count(cJSON *out, const char *name, int64_t count)
{
	cJSON_AddNumberToObject(out, name, (double)count);
}
