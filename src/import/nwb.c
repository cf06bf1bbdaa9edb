/*
 * nwb_benchmarks' result files: for each benchmark and set of parameters, a list of times or an
 * object of network statistics. report/export/nwb.c writes them, and names its benchmarks so that
 * their suite and case can be had back.
 */
#include "import/foreign.h"
#include "import/python_literal.h"

#define NEWEST_MAJOR_VERSION 4
#define FOREIGN_SUITE "nwb_benchmarks"

enum nwb_measurement { TIMES, STATISTICS };

/* A name of ours is PREFIX SUITE INFIX CASE. */
static const struct {
	const char *prefix, *infix;
} own_names[] = {
	[TIMES] = { "time_", ".netbench.time_" },
	[STATISTICS] = { "network_tracking_", ".netbench.track_" },
};

struct nwb_file {
	struct foreign *foreign;
	const char *environment;
	struct map last_runs; /* From a case and its parameters to 1 + the index of its last run. */
};

struct nwb_variant {
	const char *suite, *case_name, *params;
	const char *repr; /* The parameters as written, to be exported the same; NULL if secret. */
	bool is_own;
};

static bool recognises(const cJSON *root)
{
	return json_get(root, "database_version") ||
	       (json_get(root, "machine_id") && json_get(root, "results"));
}

static bool accompanies(const cJSON *root)
{
	return json_get(root, "psutil") && json_get(root, "platform"); /* machine-ID.json */
}

/* A dict; or before version 3, a tuple of reprs of which the first is the URL. */
static cJSON *parse_params(const char *repr)
{
	scoped_json cJSON *value = python_literal(repr);
	if (cJSON_IsObject(value))
		return take(value);
	cJSON *params = cJSON_CreateObject();
	if (!cJSON_IsArray(value))
		cJSON_AddItemToObject(params, "param1", take(value));
	const cJSON *item;
	int place = 0;
	cJSON_ArrayForEach(item, value) {
		scoped_free char *key =
			place++ ? xasprintf("param%d", place) : xstrdup("https_url");
		cJSON_AddItemToObject(params, key,
				      cJSON_IsString(item) ? python_literal(item->valuestring)
							   : cJSON_Duplicate(item, true));
	}
	return params;
}

static struct map_entry *last_run_of(struct nwb_file *reader, const struct nwb_variant *entry)
{
	scoped_free char *key = xasprintf("%s\n%s\n%s", text_or_empty(entry->suite),
					  entry->case_name, entry->params);
	reader->foreign->text_bytes += strlen(key);
	return map_put(&reader->last_runs, key, strlen(key));
}

static struct result *add_run(struct nwb_file *reader, const struct nwb_variant *entry)
{
	struct foreign *foreign = reader->foreign;
	struct result *result =
		foreign_add_run(foreign, entry->suite, entry->case_name, entry->params);
	foreign_add_info(foreign, result, "nwb_environment_id", reader->environment);
	foreign_add_info(foreign, result, "nwb_parameters", entry->is_own ? NULL : entry->repr);
	return result;
}

static void add_time(struct nwb_file *reader, const struct nwb_variant *entry, const cJSON *time,
		     int64_t repeat)
{
	struct result *result = add_run(reader, entry);
	result->repeat = repeat;
	result->figures.wall_s = foreign_amount(reader->foreign, time);
	if (foreign_is_nan(time))
		foreign_set_status(result, STATUS_SKIPPED, "nwb_benchmarks skipped it");
	else if (isnan(result->figures.wall_s))
		foreign_set_status(result, STATUS_FAILED, "nwb_benchmarks recorded no time");
}

static void read_times(struct nwb_file *reader, const struct nwb_variant *entry, const cJSON *times)
{
	int64_t repeat = 0;
	for (const cJSON *time = times->child; time && !reader->foreign->failed; time = time->next)
		add_time(reader, entry, time, ++repeat);
	if (!repeat)
		add_time(reader, entry, cJSON_IsArray(times) ? NULL : times, 1);
	last_run_of(reader, entry)->value = (void *)reader->foreign->runs.count;
}

static void take_figures(struct foreign *foreign, const cJSON *statistics, struct result *result)
{
	struct figures figures = FIGURES_UNKNOWN;
	const struct {
		const char *name;
		int64_t *figure;
	} counts[] = {
		{ "amount_downloaded_in_number_of_packets", &figures.packets_down },
		{ "amount_uploaded_in_number_of_packets", &figures.packets_up },
		{ "amount_downloaded_in_bytes", &figures.wire_bytes_down },
		{ "amount_uploaded_in_bytes", &figures.wire_bytes_up },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(counts); i++)
		*counts[i].figure = foreign_count(foreign, json_get(statistics, counts[i].name));
	/* It counts no download where it missed the connection, on loopback and over IPv6. */
	if (figures.packets_down > 0 || figures.wire_bytes_down > 0) {
		result->figures = figures;
		foreign_add_info(foreign, result, "wire_bytes",
				 "counted by nwb_benchmarks: with link headers, and without child "
				 "processes and short connections");
	}
	result->figures.wall_s = result->total_s;
}

static void read_statistics(struct nwb_file *reader, const struct nwb_variant *entry,
			    const cJSON *statistics)
{
	struct foreign *foreign = reader->foreign;
	/* Ours are those of the whole of the last repeat, whose time may be that of one phase. */
	struct map_entry *place = entry->is_own ? last_run_of(reader, entry) : NULL;
	size_t last = place ? (size_t)take(place->value) : 0;
	struct result *result = last ? &foreign->runs.items[last - 1] : add_run(reader, entry);
	foreign_add_metrics(foreign, result, statistics);
	result->total_s =
		foreign_amount(foreign, json_get(statistics, "network_total_time_in_seconds"));
	if (!last)
		take_figures(foreign, statistics, result);
}

static void read_benchmark(struct nwb_file *reader, const cJSON *benchmark,
			   enum nwb_measurement measurement)
{
	struct nwb_variant entry = { .suite = FOREIGN_SUITE, .case_name = benchmark->string };
	const char *name = benchmark->string, *prefix = own_names[measurement].prefix;
	const char *infix = strstr(name, own_names[measurement].infix);
	scoped_free char *suite = NULL;
	if (infix && text_starts_with(name, prefix)) {
		suite = xstrndup(name + strlen(prefix), (size_t)(infix - name) - strlen(prefix));
		entry = (struct nwb_variant){ *suite ? suite : NULL,
					      infix + strlen(own_names[measurement].infix),
					      .is_own = true };
	}
	for (const cJSON *value = benchmark->child; value && !reader->foreign->failed;
	     value = value->next) {
		if (measurement != (cJSON_IsObject(value) ? STATISTICS : TIMES))
			continue;
		bool redacted;
		scoped_json cJSON *object = parse_params(value->string);
		scoped_free char *params = foreign_params(object, &redacted);
		entry.params = params;
		entry.repr = redacted ? NULL : value->string;
		(measurement == TIMES ? read_times : read_statistics)(reader, &entry, value);
	}
}

static void read_file(struct foreign *foreign, const cJSON *root)
{
	const char *version = foreign_text(foreign, json_get(root, "database_version"));
	if (version && strtol(version, NULL, 10) > NEWEST_MAJOR_VERSION)
		foreign_fail(foreign, json_get(root, "database_version"),
			     "nwb_benchmarks' format %.20s is unknown; upgrade netbench", version);
	struct batch *batch = &foreign->batch;
	batch->started_at = foreign_date(foreign, json_get(root, "timestamp"), "%Y-%m-%d-%H-%M-%S");
	batch->git_commit = foreign_text(foreign, json_get(root, "commit_hash"));
	batch->machine = foreign_text(foreign, json_get(root, "machine_id"));
	struct nwb_file reader = { foreign,
				   foreign_text(foreign, json_get(root, "environment_id")) };
	const cJSON *results = foreign_required(foreign, root, "results", cJSON_Object), *benchmark;
	for (enum nwb_measurement measurement = TIMES; measurement <= STATISTICS; measurement++)
		cJSON_ArrayForEach(benchmark, results)
			if (foreign_typed(foreign, benchmark, cJSON_Object))
				read_benchmark(&reader, benchmark, measurement);
	map_free(&reader.last_runs);
}

const struct foreign_format format_nwb = { "nwb", recognises, read_file, accompanies };
