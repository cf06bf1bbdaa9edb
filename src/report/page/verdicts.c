#include "report/page/verdicts.h"

#include "report/comparison/headline.h"
#include "report/comparison/pair_table.h"
#include "report/emit.h"

static void emit_texts(struct buffer *out, const char *key, const struct strlist *texts)
{
	emit_open(out, key, '[');
	array_each(text, texts)
		emit_text(out, NULL, *text);
	emit_close(out, ']');
}

static void emit_pair(struct buffer *out, const struct pair *pair)
{
	scoped_free char *sentence = pair_sentence(pair);
	emit_open(out, NULL, '{');
	emit_open(out, "run_ids", '[');
	for (int side = 0; side < SIDE_COUNT; side++)
		emit_number(out, NULL, (double)group_typical(pair->groups[side])->run_id);
	emit_close(out, ']');
	emit_number(out, "ratio", pair->time.estimate);
	emit_flag(out, "regressed", pair_has_regressed(pair));
	emit_tone(out, pair_tone(pair));
	emit_text(out, "sentence", sentence);
	emit_texts(out, "findings", &pair->findings);
	emit_open(out, "troubles", '[');
	array_each(trouble, &pair->troubles)
		emit_text(out, NULL, trouble->text);
	emit_close(out, ']');
	emit_close(out, '}');
}

int verdicts_emit(struct buffer *out, const struct scope *scope, struct error *err)
{
	if (scope->selectors->count != SIDE_COUNT)
		return 0;
	scoped_comparison struct comparison comparison = {
		.selectors = { scope->selectors->items[SIDE_A], scope->selectors->items[SIDE_B] },
		.threshold = DEFAULT_THRESHOLD_PERCENT / 100.0,
	};
	if (comparison_load(&comparison, scope->db, err) < 0) {
		emit_text(out, "not_compared", err->message);
		return err->status == EXIT_BAD_INPUT ? 0 : -1;
	}
	enum tone tone;
	scoped_free char *headline = headline_text(&comparison, &tone);
	scoped_strlist struct strlist labels = { 0 };
	scoped_table struct table times = { 0 }, figures = { 0 };
	pair_labels(&comparison, &labels);
	pair_table_times(&times, &comparison, &labels);
	pair_table_figures(&figures, &comparison, &labels);
	emit_open(out, "comparison", '{');
	emit_text(out, "headline", headline);
	emit_tone(out, tone);
	emit_text(out, "advice", headline_advice(&comparison));
	emit_texts(out, "differences", &comparison.differences);
	emit_table(out, "times", &times);
	emit_table(out, "figures", &figures);
	emit_open(out, "pairs", '[');
	array_each(pair, &comparison.pairs)
		emit_pair(out, pair);
	emit_close(out, ']');
	emit_close(out, '}');
	return 0;
}
