#include "report/comparison/comparison_print.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "report/comparison/headline.h"
#include "report/comparison/output_format.h"
#include "report/comparison/pair_table.h"
#include "report/labels.h"

#define MOST_EXPLAINED 6
#define MOST_UNPAIRED 8

struct page {
	const struct comparison *comparison;
	const struct output_format *format;
	struct strlist labels;		    /* By pair. */
	ARRAY(const struct pair *) changed; /* The few most worth a sentence, first. */
	bool needs_gap;
};

static int most_changed_first(const void *a, const void *b)
{
	const struct pair *left = *(const struct pair *const *)a;
	const struct pair *right = *(const struct pair *const *)b;
	double left_size = fmax(fabs(log(left->time.estimate)), 0);
	double right_size = fmax(fabs(log(right->time.estimate)), 0);
	if ((left->change == CHANGE_SLOWER) != (right->change == CHANGE_SLOWER))
		return left->change == CHANGE_SLOWER ? -1 : 1;
	return left_size != right_size ? (left_size > right_size ? -1 : 1) : left < right ? -1 : 1;
}

static void choose_changed(struct page *page)
{
	array_each(pair, &page->comparison->pairs)
		if (pair->explanation || pair->stacks.count || pair->change >= CHANGE_FASTER)
			*array_push(&page->changed) = pair;
	array_sort(&page->changed, most_changed_first);
	if (page->changed.count > MOST_EXPLAINED)
		page->changed.count = MOST_EXPLAINED;
}

/* A section that has nothing to say leaves no empty line. */
static void open_section(struct page *page)
{
	if (page->needs_gap)
		putchar('\n');
	page->needs_gap = false;
}

/* Takes over the text. */
static void remark(struct page *page, enum tone tone, const struct pair *pair, char *text)
{
	scoped_free char *lead =
		xasprintf("%s:", page->labels.items[pair - page->comparison->pairs.items]);
	open_section(page);
	page->format->remark(tone, lead, text);
	free(text);
}

static void print_title(struct page *page)
{
	enum tone tone;
	scoped_free char *headline = headline_text(page->comparison, &tone);
	page->format->remark(tone, NULL, headline);
}

static void print_troubles(struct page *page)
{
	for (int is_new = 1; is_new >= 0; is_new--)
		array_each(pair, &page->comparison->pairs)
			array_each(trouble, &pair->troubles)
				if (trouble->is_new == is_new)
					remark(page, is_new ? TONE_BAD : TONE_WARN, pair,
					       xasprintf("%s See: netbench show %" PRId64,
							 trouble->text, trouble->run_id));
}

static void print_explanations(struct page *page)
{
	array_each(changed, &page->changed) {
		char *sentence = pair_sentence(*changed);
		if (sentence)
			remark(page,
			       (*changed)->change >= CHANGE_FASTER ? pair_tone(*changed)
								   : TONE_WARN,
			       *changed, sentence);
	}
}

static void print_table(struct page *page, void (*fill)(struct table *, const struct comparison *,
							const struct strlist *))
{
	scoped_table struct table table = { 0 };
	fill(&table, page->comparison, &page->labels);
	if (!table.columns.count)
		return;
	open_section(page);
	page->format->table(&table);
}

static void print_times(struct page *page)
{
	print_table(page, pair_table_times);
}

static void print_figures(struct page *page)
{
	print_table(page, pair_table_figures);
}

static void print_details(struct page *page)
{
	array_each(changed, &page->changed) {
		const struct pair *pair = *changed;
		array_each(finding, &pair->findings)
			remark(page, TONE_PLAIN, pair, xstrdup(*finding));
		if (!pair->stacks.count)
			continue;
		remark(page, TONE_PLAIN, pair, xstrdup("from the sampled stacks:"));
		page->format->lines(&pair->stacks);
	}
}

static void print_unpaired(struct page *page, int side)
{
	const struct comparison *comparison = page->comparison;
	size_t count = comparison->unpaired[side].count;
	scoped_labels struct labels labels = { 0 };
	scoped_buffer struct buffer text = { 0 };
	if (!count)
		return;
	labels_init(&labels, &comparison->sides[side]);
	for (size_t i = 0; i < count && i < MOST_UNPAIRED; i++) {
		scoped_free char *label =
			labels_group(&labels, comparison->unpaired[side].items[i]);
		buffer_printf(&text, "%s%s", i ? "; " : "", label);
	}
	if (count > MOST_UNPAIRED)
		buffer_printf(&text, "; and %zu more", count - MOST_UNPAIRED);
	open_section(page);
	page->format->remark(TONE_WARN, side == SIDE_A ? "Only in A:" : "Only in B:", text.data);
}

static void print_context(struct page *page)
{
	const struct comparison *comparison = page->comparison;
	scoped_free char *differences = strlist_join(&comparison->differences, "; ");
	const char *advice = headline_advice(comparison);
	if (*differences) {
		open_section(page);
		page->format->remark(TONE_BOLD, "What differs:", differences);
	}
	print_unpaired(page, SIDE_A);
	print_unpaired(page, SIDE_B);
	if (advice) {
		open_section(page);
		page->format->remark(TONE_DIM, "To be sure:", advice);
	}
}

void comparison_print(const struct comparison *comparison, const char *format)
{
	static void (*const sections[])(struct page *) = {
		print_title,   print_troubles, print_explanations, print_times,
		print_figures, print_details,  print_context,
	};
	struct page page = { .comparison = comparison, .format = output_format_named(format) };
	pair_labels(comparison, &page.labels);
	if (!page.labels.items)
		return;
	choose_changed(&page);
	for (size_t i = 0; i < ARRAY_LENGTH(sections); i++) {
		sections[i](&page);
		page.needs_gap = true;
	}
	strlist_free(&page.labels);
	array_free(&page.changed);
}
