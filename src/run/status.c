#include "run/status.h"

#include "base/buffer.h"
#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"
#include "crash/crashes.h"
#include "run/explain.h"
#include "run/marks.h"

static const char *phase_at(const struct result *result, double time_s)
{
	size_t span = result->spans.count - 1;
	while (span && result->spans.items[span].start_s > time_s)
		span--;
	return result->phases.items[result->spans.items[span].phase].phase;
}

static void settle_figures(struct result *result, bool exited_well)
{
	const struct span *last = &result->spans.items[result->spans.count - 1];
	struct figures whole = FIGURES_UNKNOWN;
	whole.wall_s = result->total_s;
	whole.user_s = whole.system_s = 0;
	array_each(phase, &result->phases) {
		phase->finished = exited_well || phase - result->phases.items != last->phase;
		whole.user_s += phase->figures.user_s;
		whole.system_s += phase->figures.system_s;
	}
	int64_t measured = result->measure ? result_find_phase(result, result->measure) : UNKNOWN;
	if (!result->measure) {
		result->figures = whole;
		result->measured = exited_well;
	} else if (measured != UNKNOWN) {
		result->figures = result->phases.items[measured].figures;
		result->measured = result->phases.items[measured].finished;
	}
}

/* A pool whose worker has crashed often waits for it for ever. The caller frees this. */
static char *tell_of_earlier_crash(const struct result *result)
{
	const struct crash *crash = result->crashes.items;
	if (!result->crashes.count)
		return xstrdup("");
	return xasprintf("; before that, process %d had died of %s%s%s", (int)crash->pid,
			 crash->signal, crash->place ? " in " : "", text_or_empty(crash->place));
}

static void status_from_ending(struct result *result, const struct planned_run *run,
			       enum ending ending)
{
	const char *phase = phase_at(result, result->total_s);
	scoped_free char *after = tell_of_earlier_crash(result);
	struct amount peak = format_bytes((double)result->peak_rss_bytes);
	switch (ending) {
	case ENDING_EXIT:
		break;
	case ENDING_INTERRUPT:
		result_set_status(result, STATUS_INTERRUPTED, "interrupted after %s, in phase %s",
				  format_seconds(result->total_s).text, phase);
		break;
	case ENDING_SUSPENDED:
		result_set_status(result, STATUS_INTERRUPTED,
				  "netbench was suspended, which spoils the figures; "
				  "the same command with --resume makes this run again");
		break;
	case ENDING_GUARD_LOST:
		result_set_status(result, STATUS_INTERRUPTED,
				  "netbench-guard, the case's parent, was killed in phase %s",
				  phase);
		break;
	case ENDING_TIMEOUT:
		result_set_status(result, STATUS_TIMEOUT, "timed out after %s, in phase %s%s",
				  format_seconds(run->timeout_s).text, phase, after);
		break;
	case ENDING_MEMORY_LIMIT:
		result_set_status(result, STATUS_OOM, "reached %s of memory, over the limit of %s",
				  peak.text, format_bytes((double)run->memory_limit_bytes).text);
		break;
	case ENDING_KERNEL_OOM:
		result_set_status(result, STATUS_OOM,
				  "killed by the kernel for lack of memory at %s, in phase %s",
				  peak.text, phase);
		break;
	}
}

static void status_from_crash(struct result *result, pid_t command_pid)
{
	const struct crash *crash = result->crashes.items; /* Later ones often follow from it. */
	scoped_buffer struct buffer reason = { 0 };
	buffer_printf(&reason, "%s (%s)", crash->signal, crash->meaning);
	if (crash->place)
		buffer_printf(&reason, " in %s", crash->place);
	if (result->phases.count > 1)
		buffer_printf(&reason, " during %s", crash->phase);
	if (crash->pid != command_pid)
		buffer_printf(&reason, ", in child process %d", (int)crash->pid);
	if (result->crashes.count > 1)
		buffer_printf(&reason, "; %s%zu more crashed",
			      result->crashes.count == CRASHES_MAX ? "at least " : "",
			      result->crashes.count - 1);
	result_set_status(result, STATUS_CRASHED, "%s", buffer_text(&reason));
}

/* A mark that is missing has often been written, but wrongly. */
static char *remark_on_ignored_marks(const struct result *result)
{
	const char *ignored = result_info(result, REMARK_IGNORED_MARKS);
	return ignored ? xasprintf(" (%s)", ignored) : xstrdup("");
}

/* As numbers: printf's %x drops the leading zero of one checksum in sixteen. */
static bool is_same_hex(const char *one, const char *other)
{
	return strcasecmp(one + strspn(one, "0"), other + strspn(other, "0")) == 0;
}

static void status_from_marks(struct result *result, const struct planned_run *run)
{
	scoped_free char *remark = remark_on_ignored_marks(result);
	if (run->measure && result_find_phase(result, result->measure) == UNKNOWN) {
		scoped_strlist struct strlist names = { 0 };
		array_each(phase, &result->phases)
			strlist_add(&names, phase->phase);
		scoped_free char *seen = strlist_join(&names, ", ");
		result_set_status(result, STATUS_WRONG,
				  "the measured phase, %s, never began; the run had only: %s%s",
				  run->measure, seen, remark);
	}
	if (run->checksum && !result->checksum)
		result_set_status(result, STATUS_WRONG, "no checksum was marked; expected %s%s",
				  run->checksum, remark);
	else if (run->checksum && !is_same_hex(run->checksum, result->checksum))
		result_set_status(result, STATUS_WRONG, "checksum %s, but expected %s",
				  result->checksum, run->checksum);
}

void status_decide(struct result *result, const struct planned_run *run, enum ending ending,
		   const struct guard_report *report, const char *skip_reason)
{
	scoped_free char *failure =
		explain_exit(report, run->command.items[0], result->stderr_tail);
	settle_figures(result, ending == ENDING_EXIT && !failure);
	array_each(crash, &result->crashes)
		crash->phase = phase_at(result, crash->time_s);

	status_from_ending(result, run, ending);
	if (result->crashes.count)
		status_from_crash(result, report->command_pid);
	if (failure)
		result_set_status(result, STATUS_FAILED, "%s", failure);
	if (skip_reason) {
		result_set_status(result, STATUS_SKIPPED, "%s", skip_reason);
		result->measured = false;
	}
	status_from_marks(result, run);
	if (result->status == STATUS_RUNNING)
		result->status = STATUS_OK;
}
