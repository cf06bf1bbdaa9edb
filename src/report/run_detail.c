#include "report/run_detail.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "insight/diagnose.h"
#include "record/params.h"
#include "record/profile_rows.h"
#include "report/breakdown.h"
#include "report/figure.h"
#include "report/labels.h"
#include "report/sentence.h"

#define MOST_FRAMES 16
#define MOST_CRASHES 2
#define MOST_STACKS 5
#define MOST_OUTPUT_LINES 12
#define MOST_TRACEBACK_LINES 60

static void print_title(const struct result *result)
{
	scoped_free char *label = params_case_label(result->case_name, result->params);
	scoped_free char *lead = xasprintf("Run %" PRId64 ":", result->run_id);
	scoped_buffer struct buffer where = { 0 };
	buffer_printf(&where, "b%" PRId64, result->batch_id);
	if (result->label)
		buffer_printf(&where, " '%s'", result->label);
	if (result->repeat > 1)
		buffer_printf(&where, ", repeat %" PRId64, result->repeat);
	if (result->started_at)
		buffer_printf(&where, ", %.10s %.8s UTC", result->started_at,
			      result->started_at +
				      strnlen(result->started_at, strlen("2025-01-02T")));
	if (result->machine)
		buffer_printf(&where, " on %s", result->machine);
	print_paragraph(TONE_BOLD, lead, "%s%s%s (%s)", text_or_empty(result->suite),
			result->suite ? "/" : "", label, where.data);
}

static void print_outcome(const struct result *result)
{
	bool expected = result->status != STATUS_OK && result->status != STATUS_SKIPPED &&
			result_is_acceptable(result);
	scoped_free char *status = xasprintf("%s:", status_name(result->status));
	scoped_free char *sentence = sentence_outcome(result);
	print_paragraph(status_tone(result->status, expected), status, "%s%s", sentence,
			expected ? " The case expects this." : "");
	if (result->status == STATUS_OK && result->reason)
		print_paragraph(TONE_WARN, "warning:", "%s", result->reason);
}

struct phase_table {
	struct table table;
	struct figure_columns columns;
	const struct result *result;
};

static void add_figures(struct phase_table *phases, enum tone tone, const char *name,
			const struct figures *figures, const char *remark)
{
	struct table *table = &phases->table;
	table_cell(table, tone, "%s", name);
	table_cell(table, tone, "%s", format_seconds(figures->wall_s).text);
	figure_columns_each(figure, &phases->columns) {
		enum certainty certainty =
			result_certainty(phases->result, figure_table[figure].basis);
		table_cell(table, tone, "%s",
			   figure_text(figure, phase_figure(figures, figure), certainty).text);
	}
	table_cell(table, TONE_DIM, "%s", remark);
}

static void print_figures(const struct result *result)
{
	struct phase_table phases = { .columns = { RANKS_OF_ONE_RUN }, .result = result };
	struct table *table = &phases.table;
	bool by_phase = result->phases.count > 1 || result->measure;
	figure_columns_see_phase(&phases.columns, &result->figures);
	if (by_phase)
		array_each(phase, &result->phases)
			figure_columns_see_phase(&phases.columns, &phase->figures);
	table_column(table, "phase", ALIGN_LEFT)->least_width = 12;
	figure_add_column(table, FIGURE_TIME);
	figure_columns_each(figure, &phases.columns)
		figure_add_column(table, figure);
	table_column(table, "", ALIGN_LEFT);
	if (by_phase)
		array_each(phase, &result->phases) {
			bool measured = text_equal(phase->phase, result->measure);
			add_figures(&phases, measured ? TONE_BOLD : TONE_PLAIN, phase->phase,
				    &phase->figures,
				    !phase->finished ? "unfinished"
				    : measured	     ? "measured"
						     : "");
		}
	if (!isnan(result->figures.wall_s) && (!result->measure || !table->cells.count))
		add_figures(&phases, TONE_BOLD, result->measure ? result->measure : "whole run",
			    &result->figures, result->measured ? "" : "unfinished");
	if (table->cells.count) {
		putchar('\n');
		table_print(table);
	}
	table_free(table);
}

static void print_marks(const struct result *result)
{
	scoped_buffer struct buffer text = { 0 };
	if (result->peak_rss_bytes != UNKNOWN)
		buffer_printf(&text, ", peak memory %s",
			      format_bytes((double)result->peak_rss_bytes).text);
	if (result->checksum)
		buffer_printf(&text, ", checksum %s", result->checksum);
	array_each(metric, &result->metrics)
		buffer_printf(&text, ", %s %s", metric->name, format_number(metric->value).text);
	if (text.length)
		print_paragraph(TONE_PLAIN, NULL, "%s", text.data + strlen(", "));
	array_each(info, &result->info)
		if (info_is_remark(info))
			print_paragraph(TONE_WARN, "warning:", "%s.", info->value);
	if (result->requests_exact == 0) {
		scoped_free char *sentence = sentence_why_inexact(result);
		print_paragraph(TONE_WARN, "not exact:", "%s", sentence);
	}
}

/* Those that compare runs were stored last, after the verdict. */
static void print_findings(const struct result *result)
{
	if (result->findings.count)
		putchar('\n');
	for (enum finding_kind kind = 0; kind <= FINDING_VERDICT; kind++)
		array_each(finding, &result->findings) {
			if (finding_kind(finding) != kind)
				continue;
			scoped_free char *place = finding->site ? site_place(finding->site) : NULL;
			scoped_free char *lead = xasprintf("%s%s[%s]", text_or_empty(place),
							   place ? ": " : "", finding->rule);
			print_paragraph(kind == FINDING_VERDICT ? TONE_DIM : TONE_WARN, lead, "%s",
					text_or_empty(finding->message));
		}
}

/* Mostly the versions of the libraries that the case loaded. */
static void print_info(const struct result *result)
{
	scoped_buffer struct buffer text = { 0 };
	array_each(info, &result->info)
		if (!info_is_remark(info))
			buffer_printf(&text, ", %s %s", info->name, text_or_empty(info->value));
	if (!text.length)
		return;
	print_heading("Versions and settings");
	print_paragraph(TONE_PLAIN, " ", "%s", text.data + strlen(", "));
}

static void print_unchecked(const struct result *result)
{
	scoped_free char *sentences = diagnosis_unchecked(result);
	if (sentences)
		print_paragraph(TONE_DIM, NULL, "%s", sentences);
}

/* Native frames and Python's are cut separately, so that a deep C stack hides no script. */
static void print_backtrace(const char *backtrace, bool whole)
{
	const char *python = backtrace ? strstr(backtrace, "Python:") : NULL;
	if (!backtrace)
		return;
	scoped_free char *native =
		xstrndup(backtrace, python ? (size_t)(python - backtrace) : strlen(backtrace));
	if (*native)
		print_lines(native, whole ? INT_MAX : python ? MOST_FRAMES / 2 : MOST_FRAMES);
	if (python)
		print_lines(python, whole ? INT_MAX : MOST_FRAMES / 2 + 1);
}

static void print_crashes(const struct result *result, bool whole)
{
	array_each(crash, &result->crashes) {
		if (!whole && crash == result->crashes.items + MOST_CRASHES) {
			print_heading("%zu more processes crashed",
				      result->crashes.count - MOST_CRASHES);
			return;
		}
		const char *line = crash->command ? crash->command : "?";
		scoped_free char *program = xstrndup(line, strcspn(line, " "));
		print_heading("%s%s%s in process %" PRId64 " (%s)%s%s",
			      crash->signal ? crash->signal : "Crash",
			      crash->fault_address ? " at " : "",
			      text_or_empty(crash->fault_address), crash->pid, basename(program),
			      crash->meaning ? ": " : "", text_or_empty(crash->meaning));
		print_backtrace(crash->backtrace, whole);
	}
}

static int commonest_first(const void *a, const void *b)
{
	const struct stack *left = *(const struct stack *const *)a,
			   *right = *(const struct stack *const *)b;
	if (left->samples != right->samples)
		return left->samples > right->samples ? -1 : 1;
	return left < right ? -1 : 1;
}

static void print_stacks(const struct result *result, const char *kind, bool whole)
{
	ARRAY(const struct stack *) stacks = { 0 };
	int64_t samples = 0;
	array_each(stack, &result->stacks)
		if (text_equal(stack->kind, kind)) {
			*array_push(&stacks) = stack;
			samples += stack->samples;
		}
	array_sort(&stacks, commonest_first);
	for (size_t i = 0; i < stacks.count && (whole || i < MOST_STACKS); i++) {
		const struct stack *stack = stacks.items[i];
		if (text_equal(kind, "sample"))
			print_heading("%" PRId64 " of %" PRId64 " samples, in process %" PRId64,
				      stack->samples, samples, stack->pid);
		else
			print_heading("At the time-out, %" PRId64 " thread%s of process %" PRId64,
				      stack->samples, plural(stack->samples), stack->pid);
		print_backtrace(stack->backtrace, whole);
	}
	if (!whole && stacks.count > MOST_STACKS)
		print_paragraph(TONE_DIM, NULL, "%zu more stacks; --all shows them.",
				stacks.count - MOST_STACKS);
	array_free(&stacks);
}

static void print_output(const char *name, const char *tail, bool whole)
{
	if (!tail || !tail[strspn(tail, " \r\n")])
		return;
	/* A traceback says the most, so it gets more room. */
	const char *traceback = whole ? NULL : strstr(tail, "Traceback (most recent call last)");
	print_heading("End of %s", name);
	if (traceback)
		print_lines(traceback, -MOST_TRACEBACK_LINES);
	else
		print_lines(tail, whole ? INT_MAX : -MOST_OUTPUT_LINES);
}

void run_detail_print(const struct result *result, bool whole)
{
	print_title(result);
	print_outcome(result);
	print_figures(result);
	print_marks(result);
	breakdown_print(result, whole ? BREAKDOWN_WHOLE : BREAKDOWN_USUAL);
	print_findings(result);
	print_unchecked(result);
	print_crashes(result, whole);
	print_stacks(result, "timeout", whole);
	print_stacks(result, "sample", whole);
	run_detail_print_requests(result, whole);
	print_output("stderr", result->stderr_tail, whole);
	if (whole ||
	    (result->status != STATUS_OK && (!result->stderr_tail || !*result->stderr_tail)))
		print_output("stdout", result->stdout_tail, whole);
	print_info(result);
	if (!result->command)
		return;
	print_heading("Command");
	/* Neither cut nor indented within, so that it can be pasted. */
	scoped_free char *command = text_printable(result->command, KEEP_LINES);
	printf("  %s\n", command);
	if (result->status != STATUS_OK && result->status != STATUS_SKIPPED)
		print_paragraph(TONE_DIM, NULL,
				"To run it again under a debugger: netbench debug %" PRId64,
				result->run_id);
}
