#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "db/load.h"
#include "record/params.h"
#include "record/profile_rows.h"
#include "report/history.h"
#include "report/table.h"

#define MOST_CASES_LISTED 8

/* The list's pool owns all text. */
struct hit {
	const char *label;
	int64_t runs;
};

struct crash_kind {
	const char *signature, *signal, *place, *moment, *first_seen, *last_seen;
	int64_t runs, last_run_id;
	ARRAY(struct hit) hits;
};

struct crash_list {
	ARRAY(struct crash_kind) kinds;
	struct map pool; /* A label's value is how many runs it has had. */
};

static const char *keep(struct crash_list *list, const char *text)
{
	return map_intern(&list->pool, text ? text : "?");
}

static struct crash_kind *kind_of(struct crash_list *list, const struct crash *crash,
				  const char *date)
{
	const char *signature = keep(list, crash->signature ? crash->signature : crash->signal);
	array_each(kind, &list->kinds)
		if (kind->signature == signature)
			return kind;
	scoped_free char *line = crash->site ? site_place(crash->site) : NULL;
	scoped_free char *moment = crash->site ? xasprintf("at %s", line)
					       : xasprintf("phase %s", keep(list, crash->phase));
	struct crash_kind *kind = array_push(&list->kinds);
	*kind = (struct crash_kind){ signature,
				     keep(list, crash->signal),
				     crash->place ? keep(list, crash->place) : NULL,
				     keep(list, moment),
				     date,
				     date };
	return kind;
}

static void count_hit(struct crash_kind *kind, const char *label)
{
	array_each(hit, &kind->hits)
		if (hit->label == label) {
			hit->runs++;
			return;
		}
	*array_push(&kind->hits) = (struct hit){ label, 1 };
}

static int add_run(void *user, const struct result *result, struct error *err)
{
	(void)err;
	struct crash_list *list = user;
	scoped_free char *name = params_case_label(result->case_name, result->params);
	scoped_free char *label =
		result->suite ? xasprintf("%s/%s", result->suite, name) : take(name);
	struct map_entry *entry = map_put(&list->pool, label, strlen(label));
	entry->value = (void *)((uintptr_t)entry->value + (result->status != STATUS_SKIPPED));
	array_each(crash, &result->crashes) {
		const char *date = keep(list, result->started_at);
		struct crash_kind *kind = kind_of(list, crash, date);
		if (kind->last_run_id == result->run_id)
			continue;
		kind->last_run_id = result->run_id;
		kind->runs++;
		kind->first_seen = strcmp(date, kind->first_seen) < 0 ? date : kind->first_seen;
		kind->last_seen = strcmp(date, kind->last_seen) > 0 ? date : kind->last_seen;
		count_hit(kind, entry->key);
	}
	return 0;
}

static int64_t runs_of(const struct crash_list *list, const char *label)
{
	return (int64_t)(uintptr_t)map_get(&list->pool, label, strlen(label));
}

static void print_kind(const struct crash_list *list, const struct crash_kind *kind)
{
	scoped_table struct table table = { .indent = 2 };
	int64_t runs = 0;
	table_column(&table, "", ALIGN_RIGHT);
	table_column(&table, "", ALIGN_LEFT)->least_width = 40;
	array_each(hit, &kind->hits) {
		runs += runs_of(list, hit->label);
		if (hit >= kind->hits.items + MOST_CASES_LISTED)
			continue;
		table_cell(&table, TONE_PLAIN, "%" PRId64 " of %" PRId64, hit->runs,
			   runs_of(list, hit->label));
		table_cell(&table, TONE_PLAIN, "%s", hit->label);
	}
	print_paragraph(TONE_BAD, kind->signal, "in %s, %s: %s of %s run%s",
			kind->place ? kind->place : "an unknown place", kind->moment,
			format_count(kind->runs).text, format_count(runs).text, plural(runs));
	table_print(&table);
	if (kind->hits.count > MOST_CASES_LISTED)
		printf("  and %zu more combinations\n", kind->hits.count - MOST_CASES_LISTED);
	scoped_free char *first = text_replace(kind->first_seen, "T", " ");
	scoped_free char *last = text_replace(kind->last_seen, "T", " ");
	scoped_free char *details = xasprintf(
		"first seen %.19s, last seen %.19s UTC\nsignature %s\nSee: netbench show %" PRId64,
		first, last, kind->signature, kind->last_run_id);
	print_lines(details, 3);
}

static int commonest_first(const void *a, const void *b)
{
	const struct crash_kind *left = a, *right = b;
	if (left->runs != right->runs)
		return left->runs > right->runs ? -1 : 1;
	return (left->last_run_id < right->last_run_id) - (left->last_run_id > right->last_run_id);
}

int history_print_crashes(struct db *db, const struct selection *selection, struct error *err)
{
	struct crash_list list = { 0 };
	int outcome = db_each_result(db, selection, WITHOUT_LEDGER, add_run, &list, err);
	int64_t runs = (int64_t)selection->run_ids.count;
	if (outcome == 0 && !list.kinds.count)
		printf("No crashes in %s run%s.\n", format_count(runs).text, plural(runs));
	array_sort(&list.kinds, commonest_first);
	array_each(kind, &list.kinds) {
		if (kind != list.kinds.items)
			putchar('\n');
		print_kind(&list, kind);
		array_free(&kind->hits);
	}
	array_free(&list.kinds);
	map_free(&list.pool);
	return outcome;
}
