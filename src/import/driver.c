/* The result of one of our Python drivers that ran alone, where netbench does not: one run. */
#include "import/foreign.h"

#define FORMAT_VERSION 1
#define MOST_PHASES 1000

static bool recognises(const cJSON *root)
{
	return json_get(root, "netbench_driver") != NULL;
}

static void read_machine(struct foreign *foreign, const cJSON *root)
{
	const cJSON *machine = foreign_typed(foreign, json_get(root, "machine"), cJSON_Object);
	struct batch *batch = &foreign->batch;
	batch->started_at =
		foreign_date(foreign, json_get(root, "started_at"), "%Y-%m-%dT%H:%M:%S");
	batch->machine = foreign_text(foreign, json_get(machine, "name"));
	batch->cpu = foreign_text(foreign, json_get(machine, "cpu"));
	batch->cores = foreign_count(foreign, json_get(machine, "cores"));
	batch->memory_bytes = foreign_count(foreign, json_get(machine, "memory_bytes"));
	batch->kernel = foreign_text(foreign, json_get(machine, "kernel"));
}

static void read_status(struct foreign *foreign, const cJSON *root, struct result *result)
{
	const cJSON *word = foreign_required(foreign, root, "status", cJSON_String);
	if (!status_parse(cJSON_GetStringValue(word), &result->status) ||
	    result->status == STATUS_RUNNING)
		foreign_fail(foreign, word, "status should be ok, failed or skipped");
	result->reason = foreign_text(foreign, json_get(root, "reason"));
}

static void read_phase(struct foreign *foreign, const cJSON *node, struct result *result)
{
	const char *name =
		foreign_text(foreign, foreign_required(foreign, node, "phase", cJSON_String));
	if (!name || result_find_phase(result, name) != UNKNOWN)
		foreign_fail(foreign, node, "each phase needs a name of its own");
	if (result->phases.count == MOST_PHASES)
		foreign_fail(foreign, node, "there are more than %d phases", MOST_PHASES);
	if (foreign->failed)
		return;
	int64_t index = result_enter_phase(result, name,
					   foreign_amount(foreign, json_get(node, "start_s")));
	struct phase *phase = &result->phases.items[index];
	phase->figures.wall_s = foreign_amount(foreign, json_get(node, "wall_s"));
	phase->figures.user_s = foreign_amount(foreign, json_get(node, "user_s"));
	phase->figures.system_s = foreign_amount(foreign, json_get(node, "system_s"));
	phase->finished = cJSON_IsTrue(
		foreign_typed(foreign, json_get(node, "finished"), cJSON_True | cJSON_False));
}

static void take_measured_figures(struct result *result)
{
	if (!result->measure) {
		result->figures.wall_s = result->total_s;
		result->measured = result->status == STATUS_OK;
		return;
	}
	int64_t index = result_find_phase(result, result->measure);
	result->measured = index != UNKNOWN && result->phases.items[index].finished;
	if (index != UNKNOWN)
		result->figures = result->phases.items[index].figures;
	else if (result->status == STATUS_OK)
		result_set_status(result, STATUS_WRONG, "phase %s never began", result->measure);
}

static void read_run(struct foreign *foreign, const cJSON *root, struct result *result)
{
	const cJSON *phases = foreign_typed(foreign, json_get(root, "phases"), cJSON_Array);
	const cJSON *info = foreign_typed(foreign, json_get(root, "info"), cJSON_Object);
	const cJSON *node;
	read_status(foreign, root, result);
	result->command = foreign_text(foreign, json_get(root, "command"));
	result->measure = foreign_text(foreign, json_get(root, "measure"));
	result->checksum = foreign_text(foreign, json_get(root, "checksum"));
	result->total_s = foreign_amount(foreign, json_get(root, "total_s"));
	result->peak_rss_bytes = foreign_count(foreign, json_get(root, "peak_rss_bytes"));
	cJSON_ArrayForEach(node, phases)
		read_phase(foreign, node, result);
	take_measured_figures(result);
	foreign_add_metrics(foreign, result, json_get(root, "metrics"));
	cJSON_ArrayForEach(node, info)
		foreign_add_info(foreign, result, node->string, foreign_text(foreign, node));
}

static void read_file(struct foreign *foreign, const cJSON *root)
{
	const cJSON *version = foreign_required(foreign, root, "netbench_driver", cJSON_Number);
	if (version && version->valuedouble != FORMAT_VERSION)
		foreign_fail(foreign, version, "a driver's format %g is unknown; upgrade netbench",
			     version->valuedouble);
	read_machine(foreign, root);
	const cJSON *name = foreign_required(foreign, root, "case", cJSON_String);
	scoped_free char *params = foreign_params(
		foreign_typed(foreign, json_get(root, "params"), cJSON_Object), NULL);
	if (!foreign->failed)
		read_run(foreign, root, foreign_add_run(foreign, NULL, name->valuestring, params));
}

const struct foreign_format format_driver = { "driver", recognises, read_file, NULL };
