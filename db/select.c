#include "db/select.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"
#include "db/internal.h"
#include "record/params.h"

#define MOST_LISTED 12

struct selector {
	int64_t run_id, batch_id;
	const char *label;
	struct strlist narrowing; /* KEY=VALUE */
	struct strlist seen;	  /* Some of what narrowing could have asked for. */
};

void selection_free(struct selection *selection)
{
	array_free(&selection->run_ids);
}

/* The next ":KEY=", or the end. Other colons belong to a label or a value. */
static const char *next_narrowing(const char *text)
{
	for (; *(text = strchrnul(text, ':')); text++) {
		size_t length = strspn(text + 1, PARAM_NAME_CHARACTERS);
		if (length && text[1 + length] == '=')
			break;
	}
	return text;
}

static bool parse_id(const char *text, int64_t *id)
{
	return !text[strspn(text, "0123456789")] && parse_integer(text, id);
}

int selector_check_label(const char *label, struct error *err)
{
	int64_t id;
	if (label && *next_narrowing(label))
		return error_input(
			err,
			"the label '%s' cannot contain ':', which has a meaning in selectors; use ',' instead",
			label);
	if (label && (!*label || parse_id(label + (*label == 'b'), &id)))
		return error_input(
			err, "the label '%s' could be mistaken for a run or batch id; try 'v%s'",
			label, label);
	return 0;
}

static void note_seen(struct strlist *seen, const char *key, const char *value)
{
	scoped_free char *pair = xasprintf("%s=%s", key, value);
	if (seen->count < MOST_LISTED && !strlist_has(seen, pair))
		strlist_adopt(seen, take(pair));
}

static bool is_wanted(struct selector *selector, const char *case_name, const char *params)
{
	array_each(pair, &selector->narrowing) {
		const char *equals = strchrnul(*pair, '=');
		scoped_free char *key = xstrndup(*pair, (size_t)(equals - *pair));
		scoped_free char *value = params_value(params, key);
		if (!value && text_equal(key, "case"))
			value = xstrdup(case_name);
		if (text_equal(value, equals + 1))
			continue;
		scoped_json cJSON *others = value ? NULL : cJSON_Parse(params);
		const cJSON *other;
		note_seen(&selector->seen, value ? key : "case", value ? value : case_name);
		cJSON_ArrayForEach(other, others) {
			scoped_free char *text = json_as_text(other);
			note_seen(&selector->seen, text_or_empty(other->string), text);
		}
		return false;
	}
	return true;
}

static int choose(struct db *db, struct selector *selector, struct selection *selection,
		  struct error *err)
{
	bool by_batch = selector->batch_id != UNKNOWN;
	*selection = (struct selection){ .batch_id = selector->batch_id };
	scoped_statement sqlite3_stmt *rows =
		statement_get(db, by_batch ? "choose_runs_of_batch" : "choose_runs", err);
	if (!rows)
		return -1;
	if (by_batch || selector->run_id != UNKNOWN)
		sqlite3_bind_int64(rows, 1, by_batch ? selector->batch_id : selector->run_id);
	if (selector->label)
		sqlite3_bind_text(rows, 2, selector->label, -1, SQLITE_STATIC);
	int more;
	while ((more = statement_step(db, rows, err)) > 0) {
		if (!is_wanted(selector, statement_text(rows, 2), statement_text(rows, 3)))
			continue;
		int64_t batch_id = sqlite3_column_int64(rows, 1);
		bool same = !selection->run_ids.count || batch_id == selection->batch_id;
		selection->batch_id = same ? batch_id : UNKNOWN;
		*array_push(&selection->run_ids) = sqlite3_column_int64(rows, 0);
	}
	return more;
}

int db_select_batch(struct db *db, int64_t batch_id, struct selection *selection, struct error *err)
{
	struct selector selector = { .run_id = UNKNOWN, .batch_id = batch_id };
	return choose(db, &selector, selection, err);
}

int db_select_all(struct db *db, struct selection *selection, struct error *err)
{
	return db_select_batch(db, UNKNOWN, selection, err);
}

static int explain_no_match(struct db *db, const char *text, const struct selector *selector,
			    int64_t last_batch_id, struct error *err)
{
	if (selector->seen.count) {
		scoped_free char *seen = strlist_join(&selector->seen, ", ");
		return error_input(err, "no run matches '%s'; those runs have %s", text, seen);
	}
	scoped_strlist struct strlist labels = { 0 };
	scoped_statement sqlite3_stmt *rows = statement_get(db, "labels", err);
	while (labels.count < MOST_LISTED && statement_step(db, rows, err) > 0)
		strlist_add(&labels, statement_text(rows, 0));
	scoped_free char *listed = strlist_join(&labels, ", ");
	return error_input(
		err,
		"no run matches '%s'; %s has batches up to b%" PRId64 "%s%s; see 'netbench log'",
		text, db->path, last_batch_id, labels.count ? " and the labels " : "", listed);
}

int db_select(struct db *db, const char *text, struct selection *selection, struct error *err)
{
	id_list last = { 0 };
	*selection = (struct selection){ 0 };
	int outcome = statement_ids(db, "last_batch", &last, err);
	int64_t last_batch_id = last.count ? last.items[0] : UNKNOWN;
	array_free(&last);
	if (outcome < 0)
		return -1;
	if (last_batch_id == UNKNOWN)
		return error_input(err, "%s holds no results yet", db->path);

	text = text_or_empty(text);
	const char *rest = next_narrowing(text);
	scoped_free char *head = xstrndup(text, (size_t)(rest - text));
	struct selector selector = { .run_id = UNKNOWN, .batch_id = UNKNOWN };
	int64_t id;
	if (!*head)
		selector.batch_id = last_batch_id;
	else if (parse_id(head + (*head == 'b'), &id))
		*(*head == 'b' ? &selector.batch_id : &selector.run_id) = id;
	else
		selector.label = head;
	for (const char *end; *rest; rest = end) {
		end = next_narrowing(rest + 1);
		strlist_adopt(&selector.narrowing, xstrndup(rest + 1, (size_t)(end - rest - 1)));
	}

	outcome = choose(db, &selector, selection, err);
	selection->is_one_run = selector.run_id != UNKNOWN;
	if (outcome == 0 && !selection->run_ids.count)
		outcome = explain_no_match(db, *text ? text : "the last batch", &selector,
					   last_batch_id, err);
	strlist_free(&selector.narrowing);
	strlist_free(&selector.seen);
	return outcome;
}
