/*
 * The block is made into a result of its own, as if it were the measured phase of a run that ended
 * with it. So its figures and findings come from the code that makes a stored run's.
 * netbench-mark(1) describes the lines of an answer.
 */
#include "run/answer.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "record/join.h"

static void measure_block(const struct live_run *live, struct samplers *samplers,
			  const struct question *question, struct result *result)
{
	struct capture_source *capture = live->options->capture;
	result->status = STATUS_OK;
	result->measured = true;
	result->total_s = question->end_s;
	result->measure = result_keep(result, "block");
	result_enter_phase(result, "other", 0);
	result_enter_phase(result, result->measure, question->start_s);
	result_enter_phase(result, "other", question->end_s);

	struct phase *phase = &result->phases.items[BLOCK_PHASE];
	phase->finished = true;
	phase->figures.wall_s = question->end_s - question->start_s;
	samplers_peek(samplers, question->start_s, question->end_s, &phase->figures);
	result->figures = phase->figures;
	if (!capture)
		return;
	scoped_capture_report struct capture_report report = CAPTURE_REPORT_EMPTY;
	struct run_block block = { result_timeline(result, live->zero_ns), question->start_s,
				   question->outbound_only };
	capture->peek(capture, &block, &report);
	result_join_capture(result, &report);
}

static void write_figures(const struct result *result, struct buffer *answer)
{
	static const char *const certainties[] = { [CERTAINTY_EXACT] = "exact",
						   [CERTAINTY_ESTIMATE] = "estimate",
						   [CERTAINTY_LOWER_BOUND] = "lower-bound" };
	for (enum figure_id id = 0; id < FIGURE_COUNT; id++) {
		const struct figure *figure = &figure_table[id];
		double value = phase_figure(&result->figures, id);
		if (isnan(value))
			continue;
		buffer_printf(answer, "figure %s %.*f %s %s\n",
			      id == FIGURE_MEASURED_PEAK ? "peak_rss_bytes" : figure->name,
			      figure->unit == UNIT_SECONDS ? 9 : 0, value,
			      certainties[result_certainty(result, figure->basis)],
			      figure_format(id, value).text);
	}
	int64_t internal = 0;
	array_each(connection, &result->ledger.connections)
		internal += connection->internal;
	buffer_printf(answer, "internal %" PRId64 "\n", internal);
}

static void write_findings(const struct runner_options *options, struct result *result,
			   struct buffer *answer)
{
	scoped_strlist struct strlist findings = { 0 };
	options->list_findings(result, &findings);
	array_each(finding, &findings) {
		scoped_free char *line = text_printable(*finding, KEEP_ONE_LINE);
		buffer_printf(answer, "finding %s\n", line);
	}
}

void answer_question(const struct live_run *live, struct samplers *samplers,
		     const struct question *question)
{
	struct stat info;
	scoped_free char *path = xasprintf("%s" ANSWERS_SUFFIX "/%" PRId64,
					   live->options->workspace->marks, question->number);
	/* For reading too, so that a case that has given up cannot cause SIGPIPE. */
	scoped_fd int fd = open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &info) < 0 || !S_ISFIFO(info.st_mode))
		return;
	scoped_result struct result result;
	scoped_buffer struct buffer answer = { 0 };
	result_init(&result);
	measure_block(live, samplers, question, &result);
	write_figures(&result, &answer);
	if (question->wants_findings && live->options->list_findings)
		write_findings(live->options, &result, &answer);
	write_all(fd, answer.data, answer.length);
}
