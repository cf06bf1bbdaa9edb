#include "record/parts.h"

void run_parts_init(struct run_parts *parts)
{
	*parts = (struct run_parts){ .marks.measured = UNKNOWN,
				     .command.exit_code = UNKNOWN,
				     .cpu.whole = FIGURES_UNKNOWN,
				     .memory = { UNKNOWN, { FIGURES_UNKNOWN } },
				     .time.division.startup_cpu_s = NAN,
				     .capture = CAPTURE_REPORT_EMPTY,
				     .profile = PROFILE_REPORT_EMPTY };
}

void marks_report_free(struct marks_report *marks)
{
	array_free(&marks->phases);
	array_free(&marks->spans);
	array_free(&marks->metrics);
	array_free(&marks->info);
	map_free(&marks->strings);
}

void run_parts_free(struct run_parts *parts)
{
	marks_report_free(&parts->marks);
	free(parts->command.signal);
	free(parts->command.failure);
	free(parts->command.stdout_tail);
	free(parts->command.stderr_tail);
	array_free(&parts->trace.crashes);
	array_free(&parts->trace.stacks);
	map_free(&parts->trace.strings);
	run_figures_free(&parts->cpu);
	run_figures_free(&parts->memory.figures);
	array_free(&parts->time.moments);
	capture_report_free(&parts->capture);
	profile_report_free(&parts->profile);
}

const struct span *marks_last_span(const struct marks_report *marks)
{
	return &marks->spans.items[marks->spans.count - 1];
}

struct run_timeline run_parts_timeline(const struct run_parts *parts, int64_t run_id,
				       int64_t zero_ns)
{
	const struct marks_report *marks = &parts->marks;
	return (struct run_timeline){ run_id,
				      zero_ns,
				      parts->command.total_s,
				      marks->spans.items,
				      marks->spans.count,
				      marks->phases.count,
				      UNKNOWN,
				      UNKNOWN };
}
