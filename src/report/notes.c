#include "report/notes.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "insight/diagnose.h"
#include "insight/ranking.h"
#include "record/profile_rows.h"
#include "report/breakdown.h"
#include "report/markdown.h"
#include "report/sentence.h"

#define MOST_IN_MARKDOWN 20	/* Of each section. */
#define SHORTEST_DIVIDED_S 0.05 /* How a shorter run spent its time is mostly noise. */

#define LIST_REMARKS "netbench query \"SELECT * FROM info WHERE name LIKE '" REMARK_PREFIX "%'\""

enum section {
	TIMES,
	TROUBLE,
	BREACHES,
	SKIPS,
	REMARKS,
	DOUBTS,
	FINDINGS,
	VERDICTS,
	UNCHECKED,
	SECTION_COUNT
};

static const struct {
	size_t most;
	const char *what, *where;
} sections[SECTION_COUNT] = {
	[TIMES] = { 8, "cases", "netbench show RUN_ID" },
	[TROUBLE] = { 20, "problems",
		      "netbench query \"SELECT run_id, reason FROM results WHERE status != 'ok'\"" },
	[BREACHES] = { 20, "broken budgets", LIST_REMARKS },
	[REMARKS] = { 4, "remarks", LIST_REMARKS },
	[SKIPS] = { 12, "reasons to skip", "netbench query 'SELECT DISTINCT reason FROM results'" },
	[DOUBTS] = { 4, "warnings about the figures", "netbench show --runs" },
	[FINDINGS] = { 6, "findings", "netbench query 'SELECT * FROM findings'" },
	[UNCHECKED] = { 1, "cases were not fully checked", "netbench show RUN_ID" },
	[VERDICTS] = { 4, "verdicts", "netbench query 'SELECT * FROM findings'" },
};

struct note {
	enum tone tone;
	char *label, *text;
	int64_t run_id; /* To show for more; or UNKNOWN. */
	size_t others;	/* Further groups of which the same is true. */
	size_t order;
	struct finding finding; /* Its rule and its losses, if the note is of one. */
};

struct notes {
	struct db *db;
	enum notes_style style;
	ARRAY(struct note) lists[SECTION_COUNT];
	struct map places[SECTION_COUNT]; /* From a note's key to its place in its list, plus 1. */
	struct map names;		  /* Owns those of rules and sites. */
	bool is_lone;			  /* There is only one group. */
	char *label;			  /* Of the group at hand. */
};

/* A new note, without its text; or the earlier one with this key, which then has one group more. */
static struct note *find_note(struct notes *notes, enum section section, const char *key)
{
	struct map_entry *entry = map_put(&notes->places[section], key, strlen(key));
	if (entry->value) {
		struct note *note = &notes->lists[section].items[(size_t)entry->value - 1];
		note->others++;
		return note;
	}
	struct note *note = array_push(&notes->lists[section]);
	*note = (struct note){ .run_id = UNKNOWN, .order = notes->lists[section].count };
	entry->value = (void *)note->order;
	return note;
}

/* Takes over the text. */
static void add_note(struct notes *notes, enum section section, enum tone tone, int64_t run_id,
		     char *text)
{
	struct note *note = find_note(notes, section, text);
	if (note->text) {
		free(text);
		return;
	}
	note->tone = tone;
	note->label = xstrdup(notes->label);
	note->text = text;
	note->run_id = run_id;
}

static int note_status(struct notes *notes, const struct group *group, enum status status,
		       struct error *err)
{
	const struct sample *first = NULL;
	size_t count = 0, counted = 0;
	array_each(sample, &group->samples)
		if (sample->status == status) {
			first = first && first->repeat ? first : sample;
			count++;
			counted += sample->counts;
		}
	scoped_result struct result result = { 0 };
	if (!first)
		return 0;
	if (db_load_result(notes->db, first->run_id, WITHOUT_LEDGER, &result, err) < 0)
		return -1;
	struct buffer text = { 0 };
	scoped_free char *sentence = sentence_with_status(&result);
	buffer_printf(&text, "%s%s", first->expected ? "as expected, " : "", sentence);
	if (count < group->samples.count)
		buffer_printf(&text, " That is %zu of %zu runs, %s the figures above.", count,
			      group->samples.count, counted ? "counted in" : "left out of");
	bool skipped = status == STATUS_SKIPPED;
	add_note(notes, skipped ? SKIPS : TROUBLE, status_tone(status, first->expected),
		 skipped ? UNKNOWN : first->run_id, buffer_take(&text));
	return 0;
}

static int note_doubts(struct notes *notes, const struct group *group, struct error *err)
{
	struct doubts doubts = group_doubts(group);
	struct amount median = format_seconds(group_median(group, FIGURE_TIME));
	if (doubts.slow_first)
		add_note(
			notes, DOUBTS, TONE_WARN, UNKNOWN,
			xasprintf(
				"the first run took %s, against a median of %s. If cold caches are the cause, add --warmup 1.",
				format_seconds(sample_value(doubts.slow_first, FIGURE_TIME)).text,
				median.text));
	if (doubts.farthest)
		add_note(
			notes, DOUBTS, TONE_WARN, UNKNOWN,
			xasprintf(
				"%zu of %zu runs took an unusual time, such as %s against a median of %s. Was the machine busy?",
				doubts.outliers, group->counted,
				format_seconds(sample_value(doubts.farthest, FIGURE_TIME)).text,
				median.text));
	array_each(sample, &group->samples) {
		scoped_result struct result result = { 0 };
		if (sample->certainty[BASIS_HTTP] == CERTAINTY_EXACT)
			continue;
		if (db_load_result(notes->db, sample->run_id, WITH_FIRST_REQUESTS, &result, err) <
		    0)
			return -1;
		add_note(notes, DOUBTS, TONE_WARN, UNKNOWN, sentence_why_inexact(&result));
		break;
	}
	return 0;
}

/* The case that lost most speaks for those that share the finding. */
static void note_finding(struct notes *notes, enum section section, const struct finding *finding)
{
	scoped_free char *key = finding_key(finding);
	struct note *note = find_note(notes, section, key);
	if (note->text && findings_by_weight(finding, &note->finding) >= 0)
		return;
	free(note->label);
	free(note->text);
	note->tone = section == VERDICTS ? TONE_DIM : TONE_WARN;
	note->label = xstrdup(notes->label);
	note->text = finding_text(finding);
	note->finding = (struct finding){ map_intern(&notes->names, finding->rule), NULL,
					  finding->seconds_lost, finding->bytes_wasted };
	if (!finding->site)
		return;
	scoped_free char *place = site_place(finding->site);
	note->finding.site = map_intern(&notes->names, place);
}

static void note_time(struct notes *notes, const struct result *result)
{
	if (result->figures.wall_s < SHORTEST_DIVIDED_S)
		return;
	char *text = notes->is_lone ? NULL : breakdown_of_time(result);
	if (notes->is_lone) /* No note has been printed yet. */
		breakdown_print(result, BREAKDOWN_BRIEF);
	else if (text)
		add_note(notes, TIMES, TONE_PLAIN, UNKNOWN, text);
}

/* Only where silence could be taken for a clean bill. Whoever ran `time` asked for no checks. */
static void note_unchecked(struct notes *notes, const struct result *result)
{
	array_each(finding, &result->findings)
		if (finding_kind(finding) != FINDING_VERDICT)
			return;
	char *sentences = result->attribution ? diagnosis_unchecked(result) : NULL;
	if (sentences)
		add_note(notes, UNCHECKED, TONE_DIM, UNKNOWN, sentences);
}

/* Repeats mostly agree, so the run nearest the median speaks for its group. */
static int note_typical(struct notes *notes, const struct group *group, struct error *err)
{
	scoped_result struct result result = { 0 };
	int64_t run_id = group_typical(group)->run_id;
	if (db_load_result(notes->db, run_id, WITHOUT_LEDGER, &result, err) < 0)
		return -1;
	bool is_whole = notes->style == NOTES_FOR_TERMINAL;
	if (is_whole) {
		note_time(notes, &result);
		note_unchecked(notes, &result);
	}
	if (result.status == STATUS_OK && result.expected && !text_equal(result.expected, "ok"))
		add_note(
			notes, DOUBTS, TONE_WARN, UNKNOWN,
			xasprintf(
				"the run succeeded, although the suite expects '%s'. If that fault has been fixed, remove 'expect' from the suite.",
				result.expected));
	array_each(finding, &result.findings)
		if (finding_kind(finding) != FINDING_VERDICT)
			note_finding(notes, FINDINGS, finding);
		else if (is_whole && !finding_is_implied(finding, &result))
			note_finding(notes, VERDICTS, finding);
	return 0;
}

static int largest_first(const void *a, const void *b)
{
	const struct note *left = a, *right = b;
	int order = findings_by_weight(&left->finding, &right->finding);
	return order ? order : left->order < right->order ? -1 : 1;
}

/* "read n=1 and 2 more, read.py:12:". With one case, a line of its script says enough. */
static char *note_lead(const struct notes *notes, enum section section, const struct note *note)
{
	struct buffer lead = { 0 };
	const char *site = note->finding.site;
	buffer_add_text(&lead, section == TIMES ? "  " : "");
	if (!site || !notes->is_lone)
		buffer_add_text(&lead, note->label);
	if (note->others)
		buffer_printf(&lead, " and %zu more", note->others);
	buffer_printf(&lead, "%s%s:", site && !notes->is_lone ? ", " : "", text_or_empty(site));
	return buffer_take(&lead);
}

static void print_note(const struct notes *notes, enum section section, const struct note *note)
{
	scoped_free char *lead = note_lead(notes, section, note);
	if (notes->style == NOTES_IN_MARKDOWN)
		markdown_remark(note->tone, lead, note->text);
	else if (note->run_id == UNKNOWN)
		print_paragraph(note->tone, lead, "%s", note->text);
	else
		print_paragraph(note->tone, lead, "%s See: netbench show %" PRId64, note->text,
				note->run_id);
}

static void print_section(struct notes *notes, enum section section)
{
	size_t count = notes->lists[section].count, most = sections[section].most;
	if (notes->style == NOTES_IN_MARKDOWN)
		most = MAX(most, MOST_IN_MARKDOWN);
	most += count == most + 1; /* One more takes no more room than saying so. */
	if (count && section == TIMES)
		print_heading(BREAKDOWN_HEADING);
	else if (count)
		putchar('\n');
	if (section == FINDINGS)
		array_sort(&notes->lists[section], largest_first);
	for (size_t i = 0; i < count && i < most; i++)
		print_note(notes, section, &notes->lists[section].items[i]);
	if (count > most && notes->style == NOTES_IN_MARKDOWN)
		printf("- and %zu more %s\n", count - most, sections[section].what);
	else if (count > most)
		print_paragraph(TONE_DIM, NULL, "%zu more %s. See: %s", count - most,
				sections[section].what, sections[section].where);
}

static int note_group(struct notes *notes, const struct group *group, struct error *err)
{
	for (enum status status = 0; status < STATUS_OK; status++)
		if (note_status(notes, group, status, err) < 0)
			return -1;
	array_each(remark, &group->remarks)
		add_note(notes, remark->is_breach ? BREACHES : REMARKS,
			 remark->is_breach ? TONE_BAD : TONE_WARN, remark->run_id,
			 xasprintf("%s.", remark->text));
	return note_doubts(notes, group, err) < 0 ? -1 : note_typical(notes, group, err);
}

int notes_print(struct db *db, const struct labels *labels, enum notes_style style,
		struct error *err)
{
	struct notes notes = { db, style, .is_lone = labels->summary->groups.count == 1 };
	scoped_free struct rank *ranks = ranking_of(labels->summary);
	int outcome = 0;
	for (size_t i = 0; outcome == 0 && i < labels->summary->groups.count; i++) {
		const struct group *group = &labels->summary->groups.items[i];
		notes.label =
			notes.is_lone ? labels_case(labels, group) : labels_group(labels, group);
		if (ranks[i].is_set_apart)
			add_note(&notes, DOUBTS, TONE_WARN, UNKNOWN, xstrdup(SET_APART_SENTENCE));
		outcome = note_group(&notes, group, err);
		free(notes.label);
	}
	for (enum section section = 0; section < SECTION_COUNT; section++) {
		print_section(&notes, section);
		array_each(note, &notes.lists[section]) {
			free(note->label);
			free(note->text);
		}
		array_free(&notes.lists[section]);
		map_free(&notes.places[section]);
	}
	map_free(&notes.names);
	return outcome;
}
