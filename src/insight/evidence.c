#include "insight/evidence.h"

#include "base/json.h"
#include "base/units.h"
#include "insight/statistics.h"
#include "record/activity.h"

#define LEAST_WAIT_QUANTILE 0.05

static void time_requests(struct evidence *evidence)
{
	scoped_numbers struct numbers waits = { 0 };
	scoped_periods struct periods receiving = { 0 };
	array_each(access, &evidence->requests) {
		periods_add(&receiving, access->start_s + access->wait_s, access->end_s);
		if (access_is_answered(access))
			numbers_add(&waits, access->wait_s);
	}
	evidence->receiving_s = periods_merge(&receiving);
	evidence->typical_wait_s = numbers_median(&waits);
	evidence->least_wait_s =
		numbers_at_rank(&waits, (size_t)(LEAST_WAIT_QUANTILE * (double)waits.count));
}

void evidence_gather(struct evidence *evidence, const struct result *result)
{
	*evidence = (struct evidence){
		.result = result,
		.phase = result->measure ? result_find_phase(result, result->measure) : UNKNOWN,
		.wall_s = result_wall_after_startup_s(result),
		.cpu_s = result_cpu_after_startup_s(result),
	};
	access_list_gather(&evidence->requests, result, SOURCE_HTTP);
	access_list_gather(&evidence->file_accesses, result, SOURCE_FILE);
	time_requests(evidence);
}

void evidence_map_reads(struct evidence *evidence)
{
	extents_gather(&evidence->request_extents, &evidence->requests, GOOD_READS);
	extents_gather(&evidence->file_extents, &evidence->file_accesses, GOOD_READS);
	file_uses_gather(&evidence->files, evidence->result, &evidence->file_accesses,
			 &evidence->file_extents);
}

void evidence_free(struct evidence *evidence)
{
	access_list_free(&evidence->requests);
	access_list_free(&evidence->file_accesses);
	extents_free(&evidence->request_extents);
	extents_free(&evidence->file_extents);
	array_free(&evidence->files);
}

double evidence_origin(const struct evidence *evidence, const char *key)
{
	scoped_json cJSON *origin = cJSON_Parse(evidence->result->origin);
	const cJSON *setting = json_get(origin, key);
	double value;
	if (!cJSON_IsObject(origin))
		return NAN;
	if (cJSON_IsString(setting))
		return parse_number(setting->valuestring, &value) ? value : 0;
	return cJSON_IsNumber(setting) ? setting->valuedouble : cJSON_GetArraySize(setting);
}
