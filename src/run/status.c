#include "run/status.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"
#include "crash/crashes.h"
#include "record/profile_rows.h"
#include "run/marks.h"

PRINTF_LIKE(2) static struct outcome outcome_of(enum status status, const char *format, ...)
{
	struct outcome outcome = { status };
	va_list args;
	va_start(args, format);
	vsnprintf(outcome.reason, sizeof outcome.reason, format, args);
	va_end(args);
	return outcome;
}

static const char *phase_at(const struct run_parts *parts, double time_s)
{
	struct run_timeline timeline = run_parts_timeline(parts, UNKNOWN, 0);
	return parts->marks.phases.items[run_timeline_phase_at(&timeline, time_s)].name;
}

/* A pool whose worker has died often waits for it for ever. The caller frees this. */
static char *tell_of_earlier_death(const struct run_parts *parts)
{
	const struct crash *crash = parts->trace.crashes.items;
	if (crash)
		return xasprintf("; before that, process %d had died of %s%s%s", (int)crash->pid,
				 crash->signal, crash->place ? " in " : "",
				 text_or_empty(crash->place));
	return xstrdup(parts->command.had_oom_kill
			       ? "; before that, the kernel had killed a process for lack of memory"
			       : "");
}

static struct outcome from_ending(const struct run_parts *parts, const struct planned_run *run)
{
	const char *phase = phase_at(parts, parts->command.total_s);
	scoped_free char *after = tell_of_earlier_death(parts);
	struct amount peak = format_bytes((double)parts->memory.peak_bytes);
	switch (parts->command.ending) {
	case ENDING_SUSPENDED:
		return outcome_of(
			STATUS_INTERRUPTED,
			"netbench was suspended, so the figures are not reliable; to repeat this run, give the same command with --resume");
	case ENDING_GUARD_LOST:
		return outcome_of(STATUS_INTERRUPTED,
				  "netbench-guard, the case's parent, was killed in phase %s",
				  phase);
	case ENDING_TIMEOUT:
		return outcome_of(STATUS_TIMEOUT, "timed out after %s, in phase %s%s",
				  format_seconds(run->timeout_s).text, phase, after);
	case ENDING_MEMORY_LIMIT:
		return outcome_of(STATUS_OOM, "reached %s of memory, over the limit of %s",
				  peak.text, format_bytes((double)run->memory_limit_bytes).text);
	case ENDING_KERNEL_OOM:
		return outcome_of(STATUS_OOM,
				  "killed by the kernel for lack of memory at %s, in phase %s",
				  peak.text, phase);
	default:
		return outcome_of(STATUS_INTERRUPTED, "interrupted after %s, in phase %s",
				  format_seconds(parts->command.total_s).text, phase);
	}
}

static struct outcome from_crashes(const struct run_parts *parts)
{
	const struct crash *crash =
		parts->trace.crashes.items; /* Later ones often follow from it. */
	size_t count = parts->trace.crashes.count;
	scoped_buffer struct buffer reason = { 0 };
	buffer_printf(&reason, "%s (%s)", crash->signal, crash->meaning);
	if (crash->place)
		buffer_printf(&reason, " in %s", crash->place);
	scoped_free char *line = crash->site ? site_place(crash->site) : NULL;
	if (line)
		buffer_printf(&reason, " at %s", line);
	if (parts->marks.phases.count > 1)
		buffer_printf(&reason, " during %s", phase_at(parts, crash->time_s));
	if (crash->pid != parts->command.pid)
		buffer_printf(&reason, ", in child process %d", (int)crash->pid);
	if (count > 1)
		buffer_printf(&reason, "; %s%zu more crashed",
			      count == CRASHES_MAX ? "at least " : "", count - 1);
	return outcome_of(STATUS_CRASHED, "%s", buffer_text(&reason));
}

/* As numbers: printf's %x drops the leading zero of one checksum in sixteen. */
static bool is_same_hex(const char *one, const char *other)
{
	return strcasecmp(one + strspn(one, "0"), other + strspn(other, "0")) == 0;
}

static struct outcome from_marks(const struct marks_report *marks, const struct planned_run *run)
{
	/* A mark that is missing has often been written, but wrongly. */
	scoped_free char *remark =
		marks->ignored ? xasprintf(" (%s)", marks->ignored) : xstrdup("");
	if (marks->skip_reason)
		return outcome_of(STATUS_SKIPPED, "%s", marks->skip_reason);
	if (run->measure && marks->measured == UNKNOWN) {
		scoped_strlist struct strlist names = { 0 };
		array_each(phase, &marks->phases)
			strlist_add(&names, phase->name);
		scoped_free char *seen = strlist_join(&names, ", ");
		return outcome_of(
			STATUS_WRONG,
			"the measured phase, %s, never began; the run had only these phases: %s%s",
			run->measure, seen, remark);
	}
	if (run->measure && marks->phases.items[marks->measured].incomplete)
		return outcome_of(STATUS_WRONG,
				  "the measured phase, %s, was entered after the limit of %s phase "
				  "changes, so its figures are not known; mark phases less often",
				  run->measure, format_count(MARKS_SPANS).text);
	if (run->checksum && !marks->checksum)
		return outcome_of(STATUS_WRONG, "the case reported no checksum; expected %s%s",
				  run->checksum, remark);
	if (run->checksum && !is_same_hex(run->checksum, marks->checksum))
		return outcome_of(STATUS_WRONG, "checksum %s, but expected %s", marks->checksum,
				  run->checksum);
	return (struct outcome){ STATUS_OK };
}

struct outcome status_decide(const struct run_parts *parts, const struct planned_run *run)
{
	if (parts->command.ending != ENDING_EXIT)
		return from_ending(parts, run);
	if (parts->trace.crashes.count)
		return from_crashes(parts);
	if (parts->command.failure)
		return outcome_of(STATUS_FAILED, "%s", parts->command.failure);
	return from_marks(&parts->marks, run);
}
