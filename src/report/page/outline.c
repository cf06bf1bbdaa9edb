#include "report/page/outline.h"

#include "base/text.h"
#include "insight/diagnose.h"
#include "insight/ranking.h"
#include "record/activity.h"
#include "record/profile_rows.h"
#include "report/emit.h"
#include "report/figure.h"
#include "report/labels.h"
#include "report/page/verdicts.h"
#include "report/sentence.h"

#define LEAST_DRAWN_SHARE 0.002 /* Of an activity in a bar. */

/* Each value as text, as it is typed after --param. */
static void emit_params(struct buffer *out, const char *key, const char *params)
{
	scoped_json cJSON *object = cJSON_Parse(params);
	const cJSON *value;
	emit_open(out, key, '{');
	cJSON_ArrayForEach(value, object) {
		scoped_free char *text = json_as_text(value);
		emit_text(out, text_or_empty(value->string), text);
	}
	emit_close(out, '}');
}

static void emit_figure_table(struct buffer *out, const struct summary *summary)
{
	struct figure_columns columns = { RANKS_OF_OVERVIEW };
	array_each(group, &summary->groups)
		figure_columns_see_group(&columns, group);
	emit_open(out, "figures", '[');
	for (enum figure_id id = 0; id < FIGURE_COUNT; id++) {
		const struct figure *figure = &figure_table[id];
		emit_open(out, NULL, '{');
		emit_text(out, "name", figure->name);
		emit_text(out, "heading", figure->heading);
		emit_number(out, "unit", figure->unit);
		emit_number(out, "basis", figure->basis);
		emit_number(out, "rank", figure->rank);
		emit_flag(out, "has_column", figure_columns_has(&columns, id));
		emit_flag(out, "is_spare", figure->rank > figure_table[FIGURE_MEMORY].rank);
		emit_close(out, '}');
	}
	emit_close(out, ']');
}

/* `sign` is that of the count of requests. The others are left out where all is exact. */
static void emit_signs(struct buffer *out, const enum certainty certainty[BASIS_COUNT])
{
	bool exact = true;
	emit_text(out, "sign", figure_sign(certainty[BASIS_REQUESTS]));
	for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
		exact &= certainty[basis] == CERTAINTY_EXACT;
	if (exact)
		return;
	emit_open(out, "signs", '[');
	for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
		emit_text(out, NULL, figure_sign(certainty[basis]));
	emit_close(out, ']');
}

static void emit_statistics(struct buffer *out, const struct group *group)
{
	emit_text(out, "suite", group->suite);
	emit_text(out, "case_name", group->case_name);
	emit_params(out, "params", group->params);
	emit_text(out, "machine", group->machine);
	emit_number(out, "counted", (double)group->counted);
	for (enum figure_id figure = 0; figure < FIGURE_COUNT; figure++)
		emit_number(out, figure_table[figure].name, group_median(group, figure));
	emit_number(out, "spread_s", group->counted ? group_spread(group, FIGURE_TIME) : NAN);
	emit_number(out, "typical", (double)group_typical(group)->run_id);
}

static void emit_remarks(struct buffer *out, const struct group *group)
{
	emit_open(out, "remarks", '[');
	array_each(remark, &group->remarks) {
		emit_open(out, NULL, '{');
		emit_text(out, "text", remark->text);
		emit_number(out, "run_id", (double)remark->run_id);
		emit_flag(out, "is_breach", remark->is_breach);
		emit_close(out, '}');
	}
	emit_close(out, ']');
}

static void emit_group(struct buffer *out, const struct labels *labels, const struct group *group,
		       const struct rank *rank)
{
	enum tone tone;
	scoped_free char *name = labels_case(labels, group);
	scoped_free char *label = labels_group(labels, group);
	scoped_free char *statuses = group_statuses_text(group, &tone);
	struct doubts doubts = group_doubts(group);
	emit_open(out, NULL, '{');
	emit_statistics(out, group);
	emit_text(out, "name", name);
	emit_text(out, "label", label);
	emit_text(out, "statuses", statuses);
	emit_tone(out, tone);
	if (rank->fastest)
		emit_number(out, "fastest",
			    (double)(rank->fastest - labels->summary->groups.items));
	emit_number(out, "ratio", rank->ratio);
	emit_flag(out, "is_best", rank->is_best);
	emit_text(out, "set_apart", rank->is_set_apart ? SET_APART_SENTENCE : NULL);
	enum certainty certainty[BASIS_COUNT];
	for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
		certainty[basis] = group_certainty(group, basis);
	emit_signs(out, certainty);
	emit_number(out, "slow_first", doubts.slow_first ? (double)doubts.slow_first->run_id : NAN);
	emit_number(out, "outliers", (double)doubts.outliers);
	emit_remarks(out, group);
	emit_open(out, "run_ids", '[');
	array_each(sample, &group->samples)
		emit_number(out, NULL, (double)sample->run_id);
	emit_close(out, ']');
	emit_close(out, '}');
}

static void emit_groups(struct buffer *out, const struct summary *summary)
{
	scoped_labels struct labels labels = { 0 };
	scoped_free struct rank *ranks = ranking_of(summary);
	labels_init(&labels, summary);
	scoped_free char *shared = labels_shared(&labels);
	emit_text(out, "shared", shared);
	emit_open(out, "groups", '[');
	array_each(group, &summary->groups)
		emit_group(out, &labels, group, &ranks[group - summary->groups.items]);
	emit_close(out, ']');
}

struct runs {
	struct buffer *out;
	struct map keys; /* Numbers the keys of findings, from 1. */
};

static void emit_findings(struct runs *runs, const struct result *result)
{
	struct buffer *out = runs->out;
	emit_open(out, "findings", '[');
	array_each(finding, &result->findings) {
		scoped_free char *key = finding_key(finding);
		scoped_free char *place = finding->site ? site_place(finding->site) : NULL;
		struct map_entry *entry = map_put(&runs->keys, key, strlen(key));
		if (!entry->value)
			entry->value = (void *)runs->keys.count;
		emit_open(out, NULL, '{');
		emit_fields(out, finding_fields, finding, (const char *const[]){ "site", NULL });
		emit_text(out, "place", place);
		emit_number(out, "key", (double)(size_t)entry->value);
		emit_number(out, "rank", finding_kind(finding));
		emit_flag(out, "verdict", finding_kind(finding) == FINDING_VERDICT);
		emit_close(out, '}');
	}
	emit_close(out, ']');
}

/* Each is [name, words, seconds]. */
static void emit_time_spent(struct buffer *out, const struct result *result)
{
	if (!result->time_spent.count || !(result->figures.wall_s > 0))
		return;
	emit_open(out, "time_spent", '[');
	for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
		double seconds = result_activity_s(result, activity);
		if (seconds < LEAST_DRAWN_SHARE * result->figures.wall_s)
			continue;
		emit_open(out, NULL, '[');
		emit_text(out, NULL, activity_name(activity));
		emit_text(out, NULL, activity_words(activity, result));
		emit_number(out, NULL, seconds);
		emit_close(out, ']');
	}
	emit_close(out, ']');
}

static int emit_run(void *user, const struct result *result, struct error *err)
{
	(void)err;
	struct runs *runs = user;
	struct buffer *out = runs->out;
	/* These are its group's or its batch's, or come with its details. */
	static const char *const elsewhere[] = {
		"label",	"machine",    "suite",	    "case_name",   "params",
		"command",	"origin",     "origin_url", "stdout_tail", "stderr_tail",
		"packets_down", "packets_up", "batch_kind", NULL,
	};
	static const char *const long_parts[] = { "backtrace", "command", NULL };
	scoped_free char *sentence = sentence_outcome(result);
	emit_open(out, NULL, '{');
	emit_fields(out, result_fields, result, elsewhere);
	emit_text(out, "sentence", sentence);
	emit_derived_figures(out, result, NULL);
	enum certainty certainty[BASIS_COUNT];
	for (enum basis basis = 0; basis < BASIS_COUNT; basis++)
		certainty[basis] = result_certainty(result, basis);
	emit_signs(out, certainty);
	emit_tone(out, status_tone(result->status, result_is_acceptable(result)));
	emit_flag(out, "counts", result_counts(result));
	emit_flag(out, "acceptable", result_is_acceptable(result));
	emit_records(out, "crashes", crash_fields, &result->crashes, long_parts);
	emit_time_spent(out, result);
	emit_findings(runs, result);
	emit_close(out, '}');
	return 0;
}

struct history {
	const struct scope *scope;
	struct buffer *out;
	struct map cases;	  /* Those of the scope, by case_key. */
	ARRAY(int64_t) batch_ids; /* All that the file holds, oldest first. */
	size_t earlier;		  /* How many batches outside the scope were emitted. */
};

static char *case_key(const struct group *group)
{
	return xasprintf("%s\n%s", text_or_empty(group->suite), group->case_name);
}

static bool is_covered(const struct history *history, const struct group *group)
{
	scoped_free char *key = case_key(group);
	return map_get(&history->cases, key, strlen(key)) != NULL;
}

static int note_batch(void *user, const struct batch *batch, struct error *err)
{
	(void)err;
	*array_push(&((struct history *)user)->batch_ids) = batch->batch_id;
	return 0;
}

/* The batch's runs that are in the scope; or, as history for the last batch, all of them. */
static int select_within(const struct history *history, int64_t batch_id, struct selection *runs,
			 struct error *err)
{
	const struct scope *scope = history->scope;
	if (db_select_batch(scope->db, batch_id, runs, err) < 0)
		return -1;
	size_t kept = 0;
	array_each(run_id, &runs->run_ids)
		if (!scope->selectors->count || scope_selector(scope, *run_id))
			runs->run_ids.items[kept++] = *run_id;
	runs->run_ids.count = kept;
	return 0;
}

static int emit_batch(struct history *history, int64_t batch_id, struct error *err)
{
	static const char *const private[] = { "uid", "folder", "plan", NULL };
	struct db *db = history->scope->db;
	scoped_selection struct selection runs = { 0 };
	scoped_summary struct summary summary = { 0 };
	scoped_batch struct batch batch = { 0 };
	bool relevant = false;
	if (select_within(history, batch_id, &runs, err) < 0 ||
	    summary_load(&summary, db, &runs, err) < 0)
		return -1;
	array_each(group, &summary.groups)
		relevant |= is_covered(history, group);
	if (!relevant)
		return 0;
	if (db_load_batch(db, batch_id, &batch, err) < 0)
		return -1;
	bool earlier = !scope_selector(history->scope, runs.run_ids.items[0]);
	history->earlier += earlier;
	emit_open(history->out, NULL, '{');
	emit_fields(history->out, batch_fields, &batch, private);
	emit_flag(history->out, "earlier", earlier);
	emit_open(history->out, "groups", '[');
	array_each(group, &summary.groups)
		if (group->counted && is_covered(history, group)) {
			emit_open(history->out, NULL, '{');
			emit_statistics(history->out, group);
			emit_close(history->out, '}');
		}
	emit_close(history->out, ']');
	emit_close(history->out, '}');
	return 0;
}

/* Newest first, each with the medians of its own runs. */
static int emit_batches(struct buffer *out, const struct scope *scope, struct error *err)
{
	struct history history = { .scope = scope, .out = out };
	array_each(group, &scope->summary.groups) {
		scoped_free char *key = case_key(group);
		map_put(&history.cases, key, strlen(key))->value = group;
	}
	int outcome = db_each_batch(scope->db, note_batch, &history, err);
	size_t left = history.batch_ids.count;
	emit_open(out, "batches", '[');
	while (outcome >= 0 && left && history.earlier < MOST_EARLIER_BATCHES)
		outcome = emit_batch(&history, history.batch_ids.items[--left], err);
	emit_close(out, ']');
	emit_number(out, "older_batches", (double)left);
	map_free(&history.cases);
	array_free(&history.batch_ids);
	return outcome;
}

int outline_emit(struct buffer *out, const struct scope *scope, struct error *err)
{
	emit_figure_table(out, &scope->summary);
	emit_groups(out, &scope->summary);
	emit_open(out, "runs", '[');
	struct runs runs = { out };
	int outcome =
		db_each_result(scope->db, &scope->selection, WITHOUT_LEDGER, emit_run, &runs, err);
	map_free(&runs.keys);
	emit_close(out, ']');
	return outcome < 0 || verdicts_emit(out, scope, err) < 0 ? -1
								 : emit_batches(out, scope, err);
}
