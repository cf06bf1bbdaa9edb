/* The versions, settings and machine facts in which two runs differ. */
#include <sys/param.h>

#include "base/json.h"
#include "base/text.h"
#include "base/units.h"
#include "insight/comparison/steps.h"

#define MOST_DIFFERENCES 24
#define MOST_OF_INFO 10 /* Two environments can differ in a hundred packages. */
#define VALUE_COLUMNS 48
#define COMMIT_DIGITS 12

/* Nothing is said where a side does not know. */
static void note(struct strlist *differences, const char *name, const char *a, const char *b)
{
	if (!a || !b || text_equal(a, b) || differences->count >= MOST_DIFFERENCES)
		return;
	scoped_free char *before = text_shorten(a, VALUE_COLUMNS);
	scoped_free char *after = text_shorten(b, VALUE_COLUMNS);
	scoped_free char *line = xasprintf("%s %s → %s", name, before, after);
	if (!strlist_has(differences, line))
		strlist_adopt(differences, take(line));
}

static void note_amounts(struct strlist *differences, const char *name, struct amount a,
			 struct amount b)
{
	if (!text_equal(a.text, "-") && !text_equal(b.text, "-"))
		note(differences, name, a.text, b.text);
}

static void note_info(struct strlist *differences, const struct result *a, const struct result *b)
{
	static const char *const readers[] = {
		"zarr",	  "h5py", "netCDF4", "tensorstore", "pynwb",
		"xarray", "dask", "fsspec",  "numcodecs",   "python"
	};
	size_t left_out = 0;
	scoped_map struct map of_a = { 0 };
	array_each(info, &a->info)
		map_put(&of_a, info->name, strlen(info->name))->value = info;
	size_t most = differences->count + MOST_OF_INFO;
	for (size_t i = 0; i < ARRAY_LENGTH(readers); i++) {
		note(differences, readers[i], result_info(a, readers[i]),
		     result_info(b, readers[i]));
		map_remove(&of_a, readers[i], strlen(readers[i]));
	}
	array_each(info, &b->info) {
		const struct info *before = map_get(&of_a, info->name, strlen(info->name));
		if (!before || text_equal(before->value, info->value) || info_is_remark(info))
			continue;
		if (differences->count < most)
			note(differences, info->name, before->value, info->value);
		else
			left_out++;
	}
	scoped_free char *rest = xasprintf("%zu more in the view 'info'", left_out);
	if (left_out && differences->count < MOST_DIFFERENCES && !strlist_has(differences, rest))
		strlist_adopt(differences, take(rest));
}

/* Without so many words at each end. The caller frees it. */
static char *words_between(const struct strlist *words, size_t head, size_t tail)
{
	struct buffer text = { 0 };
	buffer_add_text(&text, head ? "… " : "");
	for (size_t i = head; i + tail < words->count; i++)
		buffer_printf(&text, "%s%s", i > head ? " " : "", words->items[i]);
	buffer_add_text(&text, tail ? " …" : "");
	return buffer_take(&text);
}

/* A suite's command holds ports and folders that are new on every run, so only a user's own counts.
 */
static void note_command(struct strlist *differences, const struct result *a,
			 const struct result *b)
{
	if (a->suite || b->suite || !a->command || !b->command || !text_equal(a->params, b->params))
		return;
	scoped_strlist struct strlist before = { 0 }, after = { 0 };
	strlist_split(&before, a->command, ' ');
	strlist_split(&after, b->command, ' ');
	size_t shorter = MIN(before.count, after.count), head = 0, tail = 0;
	while (head < shorter && text_equal(before.items[head], after.items[head]))
		head++;
	while (head + tail < shorter && text_equal(before.items[before.count - 1 - tail],
						   after.items[after.count - 1 - tail]))
		tail++;
	if (head + tail == shorter && head) /* Words were only added: keep one to show where. */
		head--;
	else if (head + tail == shorter && tail)
		tail--;
	scoped_free char *first = words_between(&before, head, tail),
			 *second = words_between(&after, head, tail);
	note(differences, "command", first, second);
}

/* Of two JSON objects; a key that only one has is "none" in the other. */
static void note_members(struct strlist *differences, const char *prefix, const char *a,
			 const char *b)
{
	scoped_json cJSON *of_a = cJSON_Parse(a), *of_b = cJSON_Parse(b);
	const cJSON *objects[] = { of_a, of_b }, *member;
	for (int side = 0; of_a && of_b && side < SIDE_COUNT; side++)
		cJSON_ArrayForEach(member, objects[side]) {
			const char *key = text_or_empty(member->string);
			const cJSON *before = json_get(of_a, key), *after = json_get(of_b, key);
			scoped_free char *name = xasprintf("%s%s", prefix, key);
			scoped_free char *first = before ? json_as_text(before) : xstrdup("none");
			scoped_free char *second = after ? json_as_text(after) : xstrdup("none");
			note(differences, name, first, second);
		}
}

static char *short_commit(const char *commit)
{
	if (!commit)
		return NULL;
	size_t digits = strspn(commit, "0123456789abcdef");
	return xasprintf("%.*s%s", (int)(digits < COMMIT_DIGITS ? digits : COMMIT_DIGITS), commit,
			 commit + digits);
}

static void note_batches(struct strlist *differences, const struct batch *a, const struct batch *b)
{
	scoped_free char *before = short_commit(a->git_commit),
			 *after = short_commit(b->git_commit);
	note(differences, "commit", before, after);
	note(differences, "machine", a->machine, b->machine);
	note(differences, "CPU", a->cpu, b->cpu);
	note_amounts(differences, "cores", format_count(a->cores), format_count(b->cores));
	note_amounts(differences, "memory", format_bytes((double)a->memory_bytes),
		     format_bytes((double)b->memory_bytes));
	note(differences, "kernel", a->kernel, b->kernel);
	note(differences, "file system", a->file_system, b->file_system);
	note(differences, "netbench", a->netbench_version, b->netbench_version);
	note(differences, "stored by", a->kind, b->kind);
}

int find_differences(struct db *db, const struct result typical[SIDE_COUNT],
		     struct strlist *differences, struct error *err)
{
	const struct result *a = &typical[SIDE_A], *b = &typical[SIDE_B];
	scoped_batch struct batch first = { 0 }, second = { 0 };
	if (a->status == STATUS_SKIPPED || b->status == STATUS_SKIPPED)
		return 0;
	if (db_load_batch(db, a->batch_id, &first, err) < 0 ||
	    db_load_batch(db, b->batch_id, &second, err) < 0)
		return -1;
	note(differences, "case", a->case_name, b->case_name);
	note(differences, "suite", a->suite, b->suite);
	note(differences, "measured phase", a->measure ? a->measure : "all",
	     b->measure ? b->measure : "all");
	note_members(differences, "", a->params, b->params);
	note_info(differences, a, b);
	note_command(differences, a, b);
	note_members(differences, "origin's ", a->origin, b->origin);
	note_batches(differences, &first, &second);
	return 0;
}
