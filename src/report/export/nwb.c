/*
 * nwb_benchmarks' result file. A case becomes two of its benchmarks, one with the times of all the
 * repeats and one with the network statistics of the last. import/nwb.c reads their names back.
 */
#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "insight/summary.h"
#include "report/export/formats.h"
#include "report/export/nwb_statistics.h"

#define DATABASE_VERSION "4.0.0"
#define IMPORTED_SUITE "nwb_benchmarks"

struct entry {
	const char *params; /* As Python writes them. */
	struct buffer json; /* An object, or a list that lacks its closing bracket. */
};

struct benchmark {
	const char *name;
	ARRAY(struct entry) entries;
	struct map places; /* From `params` to 1 + its index. */
};

struct collection {
	ARRAY(struct benchmark) benchmarks;
	struct map places, strings;
	int64_t batch_id; /* Of the first run that counts. */
	const char *machine, *environment;
	size_t left_out, packetless, lossy, crashed;
};

static void add_python_string(struct buffer *out, const char *text)
{
	buffer_add_char(out, '\'');
	for (const unsigned char *at = (const unsigned char *)text; *at; at++)
		if (*at < ' ' || *at == 0x7f)
			buffer_printf(out, "\\x%02x", *at);
		else
			buffer_printf(out, "%s%c", *at == '\'' || *at == '\\' ? "\\" : "", *at);
	buffer_add_char(out, '\'');
}

static void add_python(struct buffer *out, const cJSON *value)
{
	if (cJSON_IsString(value)) {
		add_python_string(out, value->valuestring);
	} else if (cJSON_IsNumber(value)) {
		scoped_free char *number = json_print(value);
		buffer_add_text(out, number);
	} else if (cJSON_IsObject(value) || cJSON_IsArray(value)) {
		bool is_dict = cJSON_IsObject(value);
		buffer_add_char(out, is_dict ? '{' : '[');
		for (const cJSON *item = value->child; item; item = item->next) {
			if (is_dict) {
				add_python_string(out, item->string);
				buffer_add_text(out, ": ");
			}
			add_python(out, item);
			buffer_add_text(out, item->next ? ", " : "");
		}
		buffer_add_char(out, is_dict ? '}' : ']');
	} else {
		buffer_add_text(out, cJSON_IsTrue(value)    ? "True"
				     : cJSON_IsFalse(value) ? "False"
							    : "None");
	}
}

static char *python_params(const struct result *result)
{
	const char *imported = result_info(result, "nwb_parameters");
	if (imported)
		return xstrdup(imported);
	scoped_json cJSON *params = cJSON_Parse(result->params);
	struct buffer repr = { 0 };
	add_python(&repr, params);
	return buffer_take(&repr);
}

/* The value so far for this run's benchmark and parameters. */
static struct buffer *value_of(struct collection *collection, const struct result *result,
			       const char *module, const char *function)
{
	scoped_free char *params = python_params(result);
	scoped_free char *name =
		text_equal(result->suite, IMPORTED_SUITE)
			? xstrdup(result->case_name)
			: xasprintf("%s_%s.netbench.%s_%s", module, text_or_empty(result->suite),
				    function, result->case_name);
	struct map_entry *place = map_put(&collection->places, name, strlen(name));
	if (!place->value) {
		array_push(&collection->benchmarks)->name = place->key;
		place->value = (void *)collection->benchmarks.count;
	}
	struct benchmark *benchmark = &collection->benchmarks.items[(size_t)place->value - 1];
	place = map_put(&benchmark->places, params, strlen(params));
	if (!place->value) {
		array_push(&benchmark->entries)->params = place->key;
		place->value = (void *)benchmark->entries.count;
	}
	return &benchmark->entries.items[(size_t)place->value - 1].json;
}

static int check_machine(struct collection *collection, const struct result *result,
			 struct error *err)
{
	if (collection->batch_id == UNKNOWN) {
		collection->batch_id = result->batch_id;
		collection->machine = map_intern(&collection->strings, result->machine);
		collection->environment =
			map_intern(&collection->strings, result_info(result, "nwb_environment_id"));
	}
	if (text_equal(collection->machine, result->machine))
		return 0;
	return error_input(err,
			   "an nwb file holds one machine's runs, and these come from several; "
			   "export a batch at a time: see 'netbench log'");
}

static int collect(void *user, const struct result *result, struct error *err)
{
	struct collection *collection = user;
	scoped_buffer struct buffer statistics = { 0 };
	bool tracked = nwb_statistics_add(&statistics, result);
	bool timed = isfinite(result->figures.wall_s) &&
		     !(tracked && text_equal(result->suite, IMPORTED_SUITE));
	if (!result_counts(result) || !(tracked || timed)) {
		collection->left_out++;
		return 0;
	}
	collection->packetless += !tracked && result->attribution;
	collection->crashed += result->status == STATUS_CRASHED;
	if (timed) {
		struct buffer *times = value_of(collection, result, "time", "time");
		if (*buffer_text(times) != '{')
			buffer_printf(times, "%s%.17g", times->length ? ", " : "[",
				      result->figures.wall_s);
	}
	if (tracked) {
		struct buffer *value = value_of(collection, result, "network_tracking", "track");
		collection->lossy += result->dropped_packets > 0;
		buffer_set_length(value, 0);
		buffer_add_text(value, buffer_text(&statistics));
	}
	return check_machine(collection, result, err);
}

static void add_key(struct buffer *out, bool first, int depth, const char *key)
{
	buffer_printf(out, "%s\n%*s", first ? "{" : ",", depth, "");
	json_add_string(out, key);
	buffer_add_text(out, ": ");
}

static void add_heading(struct buffer *out, const struct collection *collection,
			const struct batch *batch)
{
	scoped_free char *timestamp =
		xasprintf("%.19s", batch->started_at ? batch->started_at : "1970-01-01T00:00:00");
	for (char *at = timestamp; (at = strpbrk(at, "T:"));)
		*at = '-';
	const char *members[][2] = {
		{ "database_version", DATABASE_VERSION },
		{ "timestamp", timestamp },
		{ "commit_hash", batch->git_commit },
		{ "environment_id",
		  collection->environment ? collection->environment : "netbench" },
		{ "machine_id", batch->machine },
	};
	for (size_t i = 0; i < ARRAY_LENGTH(members); i++) {
		add_key(out, i == 0, 1, members[i][0]);
		json_add_string(out, text_or_empty(members[i][1]));
	}
}

static int print_file(struct db *db, const struct collection *collection, struct error *err)
{
	scoped_batch struct batch batch = { 0 };
	scoped_buffer struct buffer out = { 0 };
	if (!collection->benchmarks.count)
		return error_input(
			err,
			"none of these runs has a time, and an nwb file cannot hold failed runs; try --format json");
	if (db_load_batch(db, collection->batch_id, &batch, err) < 0)
		return -1;
	add_heading(&out, collection, &batch);
	add_key(&out, false, 1, "results");
	array_each(benchmark, &collection->benchmarks) {
		add_key(&out, benchmark == collection->benchmarks.items, 2, benchmark->name);
		array_each(entry, &benchmark->entries) {
			const char *value = buffer_text(&entry->json);
			add_key(&out, entry == benchmark->entries.items, 3, entry->params);
			buffer_printf(&out, "%s%s", value, *value == '[' ? "]" : "");
		}
		buffer_add_text(&out, "\n  }");
	}
	printf("%s\n }\n}\n", buffer_text(&out));
	if (collection->lossy)
		warn_user("%zu run%s dropped packets, so the network statistics are too low",
			  collection->lossy, plural((int64_t)collection->lossy));
	if (collection->packetless)
		warn_user(
			"%zu run%s only a time, because the network statistics need captured packets; 'sudo netbench track' captures them",
			collection->packetless, collection->packetless == 1 ? " has" : "s have");
	if (collection->crashed)
		warn_user(
			"%zu run%s crashed after the measured phase, which this format cannot record",
			collection->crashed, plural((int64_t)collection->crashed));
	if (collection->left_out)
		warn_user("left out %zu run%s without a valid time, as nwb_benchmarks does",
			  collection->left_out, plural((int64_t)collection->left_out));
	return 0;
}

int export_nwb(const struct export *export, struct error *err)
{
	struct collection collection = { .batch_id = UNKNOWN };
	int outcome =
		db_each_result(export->db, export->runs, WITH_LEDGER, collect, &collection, err);
	if (outcome == 0)
		outcome = print_file(export->db, &collection, err);
	array_each(benchmark, &collection.benchmarks) {
		array_each(entry, &benchmark->entries)
			buffer_free(&entry->json);
		array_free(&benchmark->entries);
		map_free(&benchmark->places);
	}
	array_free(&collection.benchmarks);
	map_free(&collection.places);
	map_free(&collection.strings);
	return outcome;
}
