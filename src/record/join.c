#include "record/join.h"

#include "base/clock.h"

/* Adds the known figures to the result's phases, and those of what is measured to the result. */
static void join_figures(struct result *result, const struct run_figures *figures)
{
	int64_t measured = result_find_phase(result, result->measure);
	for (size_t i = 0; i < figures->phases.count; i++)
		figures_merge(&result->phases.items[i].figures, &figures->phases.items[i]);
	if (!result->measure)
		figures_merge(&result->figures, &figures->whole);
	else if (measured != UNKNOWN)
		figures_merge(&result->figures, &result->phases.items[measured].figures);
}

void result_join_capture(struct result *result, struct capture_report *report)
{
	ledger_free(&result->ledger);
	result->ledger = report->ledger;
	report->ledger = (struct ledger){ 0 };
	result->attribution = report->attribution;
	result->dropped_packets = report->dropped_packets;
	result->requests_exact = report->requests_exact;
	result->requests_lower_bound = report->requests_lower_bound;
	result->files_exact = report->files_exact;
	if (report->remark)
		result_add_remark(result, REMARK_UNSEEN, "%s", report->remark);
	join_figures(result, &report->figures);
}

void result_join_time(struct result *result, const struct time_division *division)
{
	for (enum activity each = 0; each < ACTIVITY_COUNT; each++)
		if (division->seconds[each] > 1e-9) /* Less is left over from rounding. */
			*array_push(&result->time_spent) =
				(struct time_spent){ activity_name(each), division->seconds[each] };
	result->startup_cpu_s = division->startup_cpu_s;
}

static void join_marks(struct result *result, const struct marks_report *marks)
{
	array_each(phase, &marks->phases)
		*array_push(&result->phases) =
			(struct phase){ result_keep(result, phase->name), phase->start_s, false,
					FIGURES_UNKNOWN };
	array_each(span, &marks->spans)
		*array_push(&result->spans) = *span;
	array_each(metric, &marks->metrics)
		*array_push(&result->metrics) =
			(struct metric){ result_keep(result, metric->name), metric->value };
	array_each(info, &marks->info)
		*array_push(&result->info) = (struct info){ result_keep(result, info->name),
							    result_keep(result, info->value) };
	if (marks->ignored)
		result_add_remark(result, REMARK_IGNORED_MARKS, "%s", marks->ignored);
	result->checksum = result_keep(result, marks->checksum);
}

static void join_command(struct result *result, const struct command_report *command)
{
	result->started_at = result_keep(result, clock_format_date(command->started_date_ns).text);
	result->total_s = command->total_s;
	result->exit_code = command->exit_code;
	result->signal = result_keep(result, command->signal);
	result->stdout_tail = result_keep(result, command->stdout_tail);
	result->stderr_tail = result_keep(result, command->stderr_tail);
	result->left_running = command->left_running;
}

static void join_trace(struct result *result, const struct trace_report *trace)
{
	struct run_timeline timeline = result_timeline(result, 0);
	array_each(crash, &trace->crashes) {
		int64_t phase = run_timeline_phase_at(&timeline, crash->time_s);
		*array_push(&result->crashes) = (struct crash){
			.pid = crash->pid,
			.command = result_keep(result, crash->command),
			.signal = result_keep(result, crash->signal),
			.meaning = result_keep(result, crash->meaning),
			.fault_address = result_keep(result, crash->fault_address),
			.phase = result->phases.items[phase].phase,
			.place = result_keep(result, crash->place),
			.site = result_keep(result, crash->site),
			.signature = result_keep(result, crash->signature),
			.backtrace = result_keep(result, crash->backtrace),
			.time_s = crash->time_s,
		};
	}
	array_each(stack, &trace->stacks)
		*array_push(&result->stacks) =
			(struct stack){ stack->pid, stack->kind, stack->samples,
					result_keep(result, stack->backtrace) };
}

/* Many rows share a few sites, so each is redacted once. `kept` maps a site to its copy. */
static const char *keep_site(struct result *result, struct map *kept, const char *site)
{
	struct map_entry *entry = map_put(kept, &site, sizeof site);
	if (!entry->value)
		entry->value =
			(void *)map_intern(&result->ledger.strings, result_keep(result, site));
	return entry->value;
}

static void join_profile(struct result *result, const struct profile_report *profile)
{
	scoped_map struct map kept = { 0 };
	for (size_t i = 0; i < profile->request_sites.count; i++)
		result->ledger.requests.items[i].site =
			keep_site(result, &kept, profile->request_sites.items[i]);
	for (size_t i = 0; i < profile->file_access_sites.count; i++)
		result->ledger.file_accesses.items[i].site =
			keep_site(result, &kept, profile->file_access_sites.items[i]);
	array_each(row, &profile->rows) {
		struct profile_row *copy = array_push(&result->profile);
		*copy = *row;
		copy->name = result_keep(result, row->name);
		copy->source = result_keep(result, row->source);
	}
	array_each(version, &profile->versions)
		if (!result_info(result, version->name)) /* A mark wins. */
			*array_push(&result->info) =
				(struct info){ result_keep(result, version->name),
					       result_keep(result, version->value) };
	if (profile->remark)
		result_add_remark(result, REMARK_PROFILE, "%s", profile->remark);
	result->profile_samples = profile->profile_samples;
	result->cpu_samples = profile->cpu_samples;
	result->cpu_sampler = profile->cpu_sampler;
	result->figures.gil_held = profile->gil_held;
	result->gil_waiters = profile->gil_waiters;
}

/* Which phases finished, and so whether what is measured did. */
static void settle_phases(struct result *result, const struct run_parts *parts)
{
	const struct marks_report *marks = &parts->marks;
	bool exited_well = parts->command.ending == ENDING_EXIT && !parts->command.failure;
	result->measured = !result->measure && exited_well;
	for (int64_t i = 0; i < (int64_t)result->phases.count; i++) {
		struct phase *phase = &result->phases.items[i];
		phase->finished = exited_well || i != marks_last_span(marks)->phase;
		if (marks->phases.items[i].incomplete)
			*phase = (struct phase){ phase->phase, phase->start_s, false,
						 FIGURES_UNKNOWN };
		if (i == marks->measured) {
			result->figures = phase->figures;
			result->measured = phase->finished;
		}
	}
	if (marks->skip_reason)
		result->measured = false;
}

void result_join_parts(struct result *result, struct run_parts *parts,
		       const struct outcome *outcome)
{
	join_marks(result, &parts->marks);
	join_command(result, &parts->command);
	join_trace(result, &parts->trace);
	join_figures(result, &parts->cpu);
	join_figures(result, &parts->memory.figures);
	result->peak_rss_bytes = parts->memory.peak_bytes;
	result->runtime_bytes = parts->memory.runtime_bytes;
	result_join_capture(result, &parts->capture);
	settle_phases(result, parts);
	join_profile(result, &parts->profile);
	if (!isnan(result->figures.wall_s))
		result_join_time(result, &parts->time.division);
	array_each(moment, &parts->time.moments)
		*array_push(&result->moments) = *moment;
	result->status = outcome->status;
	result->reason = outcome->status == STATUS_OK ? NULL : result_keep(result, outcome->reason);
}
