#include "insight/evidence.h"

#include "base/json.h"
#include "base/units.h"
#include "insight/statistics.h"
#include "record/activity.h"

#define LEAST_WAIT_QUANTILE 0.05
#define FEWEST_PACES 3

static double time_receiving(const struct access_list *requests)
{
	scoped_periods struct periods receiving = { 0 };
	array_each(access, requests)
		periods_add(&receiving, access->start_s + access->wait_s, access->end_s);
	return periods_merge(&receiving);
}

static void time_waits(struct evidence *evidence)
{
	scoped_numbers struct numbers waits = { 0 };
	array_each(access, &evidence->requests)
		if (access_is_answered(access))
			numbers_add(&waits, access_server_wait_s(access));
	evidence->typical_wait_s = numbers_median(&waits);
	evidence->least_wait_s =
		numbers_at_rank(&waits, (size_t)(LEAST_WAIT_QUANTILE * (double)waits.count));
}

/* The median of the larger bodies: a small one arrives in one packet. */
static double typical_pace(const struct access_list *requests)
{
	scoped_numbers struct numbers paces = { 0 };
	double mean_bytes = (double)requests->bytes_read / (double)requests->count;
	array_each(access, requests)
		if (access->outcome == OUTCOME_OK && access->kind != ACCESS_WRITE &&
		    access->bytes && (double)access->bytes >= mean_bytes / 2)
			numbers_add(&paces, (access->end_s - access->start_s - access->wait_s) /
						    (double)access->bytes);
	return paces.count >= FEWEST_PACES ? numbers_median(&paces) : NAN;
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
	evidence->receiving_s = time_receiving(&evidence->requests);
	time_waits(evidence);
	evidence->typical_pace = typical_pace(&evidence->requests);
	evidence->connect_delay_s = evidence_origin(evidence, "connect_ms") / 1000;
}

void evidence_map_reads(struct evidence *evidence)
{
	extents_gather(&evidence->request_extents, &evidence->requests, GOOD_READS);
	extents_gather(&evidence->file_extents, &evidence->file_accesses, GOOD_READS);
	evidence->explained = xcalloc(evidence->requests.count + 1, sizeof(bool));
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
	free(evidence->explained);
}

bool evidence_explains(const struct evidence *evidence, const struct access *request)
{
	return evidence->explained[request - evidence->requests.items];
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
