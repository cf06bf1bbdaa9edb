/*
 * airspeed velocity's result files, versions 1 and 2: a run for each benchmark and combination of
 * its parameters, with asv's own result, which for a timing is the median of its samples.
 */
#include <libgen.h>

#include "base/units.h"
#include "import/foreign.h"
#include "import/python_literal.h"

#define MOST_PARAMS 64
#define MOST_COLUMNS 64

enum benchmark_kind { TRACK, TIME, MEMORY, PEAK_MEMORY };

/* By the type in benchmarks.json; without that, by the start of the function's name. */
static const struct {
	const char *type, *prefixes[2];
} kinds[] = {
	[TRACK] = { "track", { "track", "Track" } },
	[TIME] = { "time", { "time", "Time" } },
	[MEMORY] = { "memory", { "mem", "Mem" } },
	[PEAK_MEMORY] = { "peakmemory", { "peakmem", "PeakMem" } },
};

/* The columns that have an item for each combination. */
enum series { RESULT, SAMPLES, STATS, FIRST_STATISTIC, SERIES_COUNT = FIRST_STATISTIC + 6 };
static const char *const series_names[SERIES_COUNT] = {
	"result",     "samples",    "stats",	    "stats_ci_99_a", "stats_ci_99_b",
	"stats_q_25", "stats_q_75", "stats_number", "stats_repeat",
};

struct asv_file {
	struct foreign *foreign;
	const cJSON *columns; /* NULL in version 1. */
	const char *environment, *python;
	struct json_file catalogue;	   /* benchmarks.json, if it is where asv keeps it. */
	struct map described, start_dates; /* Its members, and version 1's, by benchmark. */
};

struct asv_benchmark {
	const cJSON *node, *description;
	const char *started_at;
	const cJSON *axes[MOST_PARAMS], *values[MOST_PARAMS]; /* Each list, and the place in it. */
	int axis_count;
	const cJSON *items[SERIES_COUNT]; /* Those of the current combination. */
	bool has_list;			  /* Of results, rather than one for all. */
};

static bool recognises(const cJSON *root)
{
	return json_get(root, "results") && json_get(root, "commit_hash");
}

/* machine.json and benchmarks.json, which a glob over asv's folder also finds. */
static bool accompanies(const cJSON *root)
{
	return json_get(root, "version") && !json_get(root, "results") &&
	       (json_get(root, "machine") || json_get(root->child, "param_names"));
}

static void index_members(struct map *index, const cJSON *object)
{
	for (cJSON *member = cJSON_IsObject(object) ? object->child : NULL; member;
	     member = member->next)
		map_put(index, member->string, strlen(member->string))->value = member;
}

static void read_catalogue(struct asv_file *reader)
{
	struct error ignored;
	scoped_free char *own_path = xstrdup(reader->foreign->file->path);
	scoped_free char *path = xasprintf("%s/../benchmarks.json", dirname(own_path));
	if (json_file_read(&reader->catalogue, path, FOREIGN_MOST_BYTES, &ignored) == 0)
		index_members(&reader->described, reader->catalogue.root);
}

/* People type these at asv's prompts, so what is not understood is left unknown. */
static void read_machine(struct foreign *foreign, const cJSON *params)
{
	struct batch *batch = &foreign->batch;
	const struct {
		const char *key, **text;
	} texts[] = { { "machine", &batch->machine },
		      { "cpu", &batch->cpu },
		      { "os", &batch->kernel } };
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++) {
		const cJSON *value = json_get(params, texts[i].key);
		scoped_free char *number = cJSON_IsNumber(value) ? json_print(value) : NULL;
		*texts[i].text = number ? batch_keep(batch, number) : foreign_text(foreign, value);
	}
	scoped_free char *cores = json_as_text(json_get(params, "num_cpu"));
	scoped_free char *ram = json_as_text(json_get(params, "ram"));
	int64_t amount;
	if (parse_integer(cores, &amount) && amount > 0)
		batch->cores = amount;
	/* A bare number is in KiB from Linux and in bytes from macOS, and the file does not say. */
	if (!parse_integer(ram, &amount) && parse_size(ram, &amount))
		batch->memory_bytes = amount;
}

static const cJSON *column(const struct asv_file *reader, const cJSON *entry, const char *name)
{
	if (!reader->columns && !cJSON_IsObject(entry))
		return text_equal(name, "result") ? entry : NULL;
	if (!reader->columns)
		return json_get(entry, name);
	const cJSON *cell = entry->child;
	for (const cJSON *heading = reader->columns->child; heading && cell;
	     heading = heading->next, cell = cell->next)
		if (text_equal(cJSON_GetStringValue(heading), name))
			return cell;
	return NULL;
}

static enum benchmark_kind kind_of(const struct asv_benchmark *benchmark)
{
	const char *type = cJSON_GetStringValue(json_get(benchmark->description, "type"));
	const char *name = benchmark->node->string, *dot = strrchr(name, '.');
	name = dot ? dot + 1 : name;
	for (enum benchmark_kind kind = 0; kind < ARRAY_LENGTH(kinds); kind++)
		if (type ? text_equal(type, kinds[kind].type)
			 : text_starts_with(name, kinds[kind].prefixes[0]) ||
				    text_starts_with(name, kinds[kind].prefixes[1]))
			return kind;
	return TRACK;
}

static char *current_params(struct foreign *foreign, const struct asv_benchmark *benchmark)
{
	const cJSON *names = json_get(benchmark->description, "param_names");
	bool named = cJSON_GetArraySize(names) == benchmark->axis_count;
	scoped_json cJSON *params = cJSON_CreateObject();
	for (int i = 0; i < benchmark->axis_count; i++) {
		scoped_free char *repr = json_as_text(benchmark->values[i]);
		scoped_free char *key = named ? json_as_text(cJSON_GetArrayItem(names, i))
					      : xasprintf("param%d", i + 1);
		foreign->text_bytes += strlen(repr);
		cJSON_AddItemToObject(params, key, python_literal(repr));
	}
	return foreign_params(params, NULL);
}

static void read_value(struct foreign *foreign, const struct asv_benchmark *benchmark,
		       struct result *result)
{
	const cJSON *value = benchmark->items[RESULT];
	enum benchmark_kind kind = kind_of(benchmark);
	if (!value || cJSON_IsNull(value)) {
		foreign_set_status(result, STATUS_FAILED, "asv recorded a failure");
	} else if (foreign_is_nan(value)) {
		foreign_set_status(result, STATUS_SKIPPED, "asv skipped it");
	} else if (kind == TIME) {
		result->figures.wall_s = foreign_amount(foreign, value);
	} else if (kind == PEAK_MEMORY) {
		result->peak_rss_bytes = foreign_count(foreign, value);
	} else if (kind == MEMORY) {
		foreign_add_metric(foreign, result, "size_bytes", foreign_amount(foreign, value));
	} else if (cJSON_IsNumber(value)) {
		foreign_add_metric(foreign, result, "value", value->valuedouble);
	} else { /* A track_ function may return anything. */
		scoped_free char *text = json_as_text(value);
		foreign_add_info(foreign, result, "value", text);
	}
}

static void read_spread(struct foreign *foreign, const struct asv_benchmark *benchmark,
			struct result *result)
{
	const cJSON *stats = benchmark->items[STATS], *samples = benchmark->items[SAMPLES];
	for (int i = FIRST_STATISTIC; i < SERIES_COUNT; i++) {
		const char *name = series_names[i] + strlen("stats_");
		const cJSON *value = stats ? json_get(stats, name) : benchmark->items[i];
		if (stats && text_starts_with(name, "ci_99"))
			value = cJSON_GetArrayItem(json_get(stats, "ci_99"), i - FIRST_STATISTIC);
		foreign_add_metric(foreign, result, series_names[i], cJSON_GetNumberValue(value));
	}
	scoped_free char *text = samples && samples->child ? json_print(samples) : NULL;
	foreign_add_info(foreign, result, "samples", text);
}

static void add_combination(const struct asv_file *reader, const struct asv_benchmark *benchmark)
{
	struct foreign *foreign = reader->foreign;
	scoped_free char *params = current_params(foreign, benchmark);
	struct result *result = foreign_add_run(foreign, "asv", benchmark->node->string, params);
	result->started_at = benchmark->started_at;
	read_value(foreign, benchmark, result);
	read_spread(foreign, benchmark, result);
	foreign_add_info(foreign, result, "unit",
			 cJSON_GetStringValue(json_get(benchmark->description, "unit")));
	foreign_add_info(foreign, result, "environment", reader->environment);
	foreign_add_info(foreign, result, "python", reader->python);
}

/* The last parameter varies fastest. False after the last combination. */
static bool next_combination(struct asv_benchmark *benchmark)
{
	for (int i = 0; i < SERIES_COUNT; i++)
		if (benchmark->items[i] && (i != RESULT || benchmark->has_list))
			benchmark->items[i] = benchmark->items[i]->next;
	for (int i = benchmark->axis_count - 1; i >= 0; i--) {
		if ((benchmark->values[i] = benchmark->values[i]->next))
			return true;
		benchmark->values[i] = benchmark->axes[i]->child;
	}
	return false;
}

/* Returns the number of combinations. */
static double read_axes(const struct asv_file *reader, struct asv_benchmark *benchmark)
{
	struct foreign *foreign = reader->foreign;
	const cJSON *axis, *axes = foreign_typed(foreign, column(reader, benchmark->node, "params"),
						 cJSON_Array);
	double combinations = 1;
	cJSON_ArrayForEach(axis, axes) {
		if (!cJSON_IsArray(axis) || benchmark->axis_count == MOST_PARAMS) {
			foreign_fail(foreign, axes, "params should be up to %d lists", MOST_PARAMS);
			return 0;
		}
		combinations *= cJSON_GetArraySize(axis);
		benchmark->axes[benchmark->axis_count] = axis;
		benchmark->values[benchmark->axis_count++] = axis->child;
	}
	return combinations;
}

static void read_series(const struct asv_file *reader, struct asv_benchmark *benchmark,
			double combinations)
{
	for (int i = 0; i < SERIES_COUNT; i++) {
		const cJSON *list = column(reader, benchmark->node, series_names[i]);
		benchmark->items[i] = cJSON_IsArray(list) ? list->child : NULL;
	}
	const cJSON *results = column(reader, benchmark->node, "result");
	int count = cJSON_IsArray(results) ? cJSON_GetArraySize(results) : 1;
	benchmark->has_list = cJSON_IsArray(results);
	if (!benchmark->has_list)
		benchmark->items[RESULT] = results;
	if (!results && cJSON_IsObject(benchmark->node))
		foreign_fail(reader->foreign, benchmark->node, "\"result\" is missing");
	if (results && !cJSON_IsNull(results) && !foreign_is_nan(results) && count != combinations)
		foreign_fail(reader->foreign, benchmark->node,
			     "%.200s has %d result%s for %.0f combinations of its parameters",
			     benchmark->node->string, count, plural(count), combinations);
}

static void read_benchmark(const struct asv_file *reader, const cJSON *node)
{
	struct foreign *foreign = reader->foreign;
	size_t name_bytes = strlen(node->string);
	struct asv_benchmark benchmark = { node,
					   map_get(&reader->described, node->string, name_bytes) };
	if (reader->columns)
		foreign_typed(foreign, node, cJSON_Array);
	const cJSON *date = reader->columns
				    ? column(reader, node, "started_at")
				    : map_get(&reader->start_dates, node->string, name_bytes);
	const char *started_at = benchmark.started_at = foreign_date_from_ms(foreign, date);
	const char **earliest = &foreign->batch.started_at;
	if (started_at && (!*earliest || strcmp(started_at, *earliest) < 0))
		*earliest = started_at;
	double combinations = read_axes(reader, &benchmark);
	read_series(reader, &benchmark, combinations);
	for (bool more = combinations > 0; more && !foreign->failed;
	     more = next_combination(&benchmark))
		add_combination(reader, &benchmark);
}

static void read_file(struct foreign *foreign, const cJSON *root)
{
	struct asv_file reader = { .foreign = foreign };
	const cJSON *version = foreign_required(foreign, root, "version", cJSON_Number), *node;
	if (version && version->valuedouble == 2)
		reader.columns = foreign_required(foreign, root, "result_columns", cJSON_Array);
	else if (version && version->valuedouble != 1)
		foreign_fail(foreign, version, "asv's format %g is unknown; netbench reads 1 and 2",
			     version->valuedouble);
	if (cJSON_GetArraySize(reader.columns) > MOST_COLUMNS)
		foreign_fail(foreign, reader.columns, "there are over %d columns", MOST_COLUMNS);
	read_machine(foreign, foreign_typed(foreign, json_get(root, "params"), cJSON_Object));
	foreign->batch.git_commit = foreign_text(foreign, json_get(root, "commit_hash"));
	reader.environment = cJSON_GetStringValue(json_get(root, "env_name"));
	reader.python = cJSON_GetStringValue(json_get(root, "python"));
	read_catalogue(&reader);
	index_members(&reader.start_dates, json_get(root, "started_at"));
	const cJSON *results = foreign_required(foreign, root, "results", cJSON_Object);
	for (node = results ? results->child : NULL; node && !foreign->failed; node = node->next)
		read_benchmark(&reader, node);
	if (!foreign->batch.started_at) /* Early files date only the commit. */
		foreign->batch.started_at = foreign_date_from_ms(foreign, json_get(root, "date"));
	map_free(&reader.described);
	map_free(&reader.start_dates);
	json_file_free(&reader.catalogue);
}

const struct foreign_format format_asv = { "asv", recognises, read_file, accompanies };
