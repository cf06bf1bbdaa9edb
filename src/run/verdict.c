#include "run/verdict.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/buffer.h"
#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"
#include "crash/crashes.h"
#include "crash/signals.h"

#define QUOTED_COLUMNS 200
#define TRACEBACK_HEADING "Traceback (most recent call last):"
#define SHELL_SIGNAL_BASE 128

/* A traceback's frames are indented; the exception is the first line after them that is not. */
static const char *find_exception(const char *text)
{
	const char *line = NULL;
	for (const char *at = text; (at = strstr(at, TRACEBACK_HEADING)); at++)
		line = at;
	while (line && (line = strchr(line, '\n')))
		if (*++line && *line != ' ' && *line != '\n')
			return line;
	return NULL;
}

static const char *find_last_line(const char *text)
{
	const char *end = text + strlen(text);
	while (end > text && strchr(" \t\r\n", end[-1]))
		end--;
	const char *start = end;
	while (start > text && start[-1] != '\n' && start[-1] != '\r')
		start--;
	return start < end ? start + strspn(start, " \t") : NULL;
}

static void add_last_words(struct buffer *out, const char *stderr_tail)
{
	const char *line = find_exception(stderr_tail);
	if (!line && !(line = find_last_line(stderr_tail)))
		return;
	scoped_free char *copy = xstrndup(line, strcspn(line, "\r\n"));
	scoped_free char *printable = text_printable(copy, KEEP_ONE_LINE);
	scoped_free char *brief = text_shorten(printable, QUOTED_COLUMNS);
	buffer_printf(out, ": %s", brief);
}

static char *explain_exec(const char *program, int number)
{
	if (number == ENOENT && !strchr(program, '/'))
		return xasprintf(
			"exit code 127: %s, or the interpreter that it names, was not found; "
			"check PATH",
			program);
	if (number == ENOENT)
		return xasprintf(
			"exit code 127: %s, or the interpreter that it names, was not found",
			program);
	return xasprintf("exit code 126: cannot run %s: %s", program,
			 number == EACCES ? "it is not an executable file; see chmod +x"
			 : number == ENOEXEC
				 ? "it is no program for this machine, and has no #! line"
				 : strerror(number));
}

static char *explain_signal(int signal)
{
	const char *remark = signal == SIGKILL	 ? ", which netbench did not send"
			     : signal == SIGPIPE ? ": it wrote to a pipe or socket that was closed"
						 : "";
	return xasprintf("killed by %s%s", signal_name(signal).text, remark);
}

char *verdict_explain_exit(const struct guard_report *report, const char *program,
			   const char *stderr_tail)
{
	if (report->exec_errno)
		return explain_exec(program, report->exec_errno);
	if (WIFSIGNALED(report->wait_status))
		return explain_signal(WTERMSIG(report->wait_status));
	int code = WEXITSTATUS(report->wait_status), signal = code - SHELL_SIGNAL_BASE;
	if (!code)
		return NULL;
	struct buffer out = { 0 };
	buffer_printf(&out, "exit code %d", code);
	if (code == 126)
		buffer_add_text(&out, " (a command was found, but could not be run)");
	else if (code == 127)
		buffer_add_text(&out, " (a command or a library was not found)");
	else if (signal > 0 && sigabbrev_np(signal))
		buffer_printf(&out, " (128+%d: how a shell reports a command killed by %s)", signal,
			      signal_name(signal).text);
	add_last_words(&out, stderr_tail);
	return buffer_take(&out);
}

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

static void judge_ending(struct result *result, const struct planned_run *run, enum ending ending)
{
	const char *phase = phase_at(result, result->total_s);
	struct amount peak = format_bytes((double)result->peak_rss_bytes);
	switch (ending) {
	case ENDING_EXIT:
		break;
	case ENDING_INTERRUPT:
		result_set_status(result, STATUS_INTERRUPTED, "interrupted after %s, in phase %s",
				  format_seconds(result->total_s).text, phase);
		break;
	case ENDING_GUARD_LOST:
		result_set_status(result, STATUS_INTERRUPTED,
				  "netbench-guard, the case's parent, was killed in phase %s",
				  phase);
		break;
	case ENDING_TIMEOUT:
		result_set_status(result, STATUS_TIMEOUT, "timed out after %s, in phase %s",
				  format_seconds(run->timeout_s).text, phase);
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

static void judge_crash(struct result *result, pid_t command_pid)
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

static void judge_marks(struct result *result, const struct planned_run *run)
{
	if (run->measure && result_find_phase(result, result->measure) == UNKNOWN) {
		scoped_strlist struct strlist names = { 0 };
		array_each(phase, &result->phases)
			strlist_add(&names, phase->phase);
		scoped_free char *seen = strlist_join(&names, ", ");
		result_set_status(result, STATUS_WRONG,
				  "the measured phase, %s, never began; the run had only: %s",
				  run->measure, seen);
	}
	if (run->checksum && !result->checksum)
		result_set_status(result, STATUS_WRONG, "no checksum was marked; expected %s",
				  run->checksum);
	else if (run->checksum && strcasecmp(run->checksum, result->checksum) != 0)
		result_set_status(result, STATUS_WRONG, "checksum %s, but expected %s",
				  result->checksum, run->checksum);
}

void verdict_give(struct result *result, const struct planned_run *run, enum ending ending,
		  const struct guard_report *report, const char *skip_reason)
{
	scoped_free char *failure =
		verdict_explain_exit(report, run->command.items[0], result->stderr_tail);
	settle_figures(result, ending == ENDING_EXIT && !failure);
	array_each(crash, &result->crashes)
		crash->phase = phase_at(result, crash->time_s);

	judge_ending(result, run, ending);
	if (result->crashes.count)
		judge_crash(result, report->command_pid);
	if (failure)
		result_set_status(result, STATUS_FAILED, "%s", failure);
	if (skip_reason) {
		result_set_status(result, STATUS_SKIPPED, "%s", skip_reason);
		result->measured = false;
	}
	judge_marks(result, run);
	if (result->status == STATUS_RUNNING)
		result->status = STATUS_OK;
}
