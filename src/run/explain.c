#include "run/explain.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/buffer.h"
#include "base/files.h"
#include "base/redact.h"
#include "base/text.h"
#include "process/signals.h"

#define QUOTED_COLUMNS 200
#define TRACEBACK_HEADING "Traceback (most recent call last):"
#define FIRST_MEMBER_RULE "+-+-"
#define PYTEST_SUMMARY "= short test summary info ="
#define SHELL_SIGNAL_BASE 128

static const char *next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return line + (*line != '\0');
}

/*
 * The exception of the last traceback: the first line after its frames, which are indented. Those
 * that Python ignores, as in __del__ at shutdown, come after the fatal one and do not count. A
 * group draws a margin before each line, and its first member says more than it does.
 */
static const char *find_exception(const char *text)
{
	const char *exception = NULL, *previous = "";
	bool in_traceback = false;
	for (const char *line = text; *line; previous = line, line = next_line(line)) {
		const char *margin = line + strspn(line, " ");
		const char *words = text_starts_with(margin, "| ") ? margin + 2 : line;
		if (text_starts_with(margin, FIRST_MEMBER_RULE)) {
			in_traceback = true;
		} else if (text_starts_with(words, TRACEBACK_HEADING) ||
			   text_starts_with(words, "Exception Group " TRACEBACK_HEADING)) {
			in_traceback |=
				words == line && !text_starts_with(previous, "Exception ignored ");
		} else if (in_traceback && !strchr(" \n", *words)) {
			exception = words;
			in_traceback = false;
		}
	}
	return exception;
}

/* Colours would be spelled out, and bury the words. The caller frees it. */
static char *without_colours(const char *text)
{
	struct buffer out = { 0 };
	for (; *text; text++) {
		const char *end = text_starts_with(text, "\x1b[")
					  ? text + 2 + strspn(text + 2, "0123456789;")
					  : text;
		if (end > text && *end == 'm')
			text = end;
		else
			buffer_add_char(&out, *text);
	}
	return buffer_take(&out);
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

/* pytest tells of failures on stdout. Its summary has a line for each; this finds the first. */
static const char *find_failed_test(const char *text)
{
	for (const char *line = strstr(text, PYTEST_SUMMARY); line && *line; line = next_line(line))
		if (text_starts_with(line, "FAILED ") || text_starts_with(line, "ERROR "))
			return line;
	return NULL;
}

static char *make_quotable(const char *output)
{
	scoped_free char *plain = without_colours(output);
	return redact_text(plain); /* A colour may have hidden a secret. */
}

static void add_last_words(struct buffer *out, const char *stdout_tail, const char *stderr_tail)
{
	scoped_free char *errors = make_quotable(stderr_tail);
	scoped_free char *output = make_quotable(stdout_tail);
	const char *line = find_failed_test(output);
	if (!line && !(line = find_exception(errors)) && !(line = find_last_line(errors)))
		return;
	scoped_free char *copy = xstrndup(line, strcspn(line, "\r\n"));
	scoped_free char *printable = text_printable(copy, KEEP_ONE_LINE);
	scoped_free char *brief = text_shorten(printable, QUOTED_COLUMNS);
	buffer_printf(out, ": %s", brief);
}

static bool has_windows_line_ends(const char *script)
{
	char line[256];
	scoped_stream FILE *file = fopen(script, "re");
	return file && fgets(line, sizeof line, file) && text_starts_with(line, "#!") &&
	       text_ends_with(line, "\r\n");
}

static char *explain_exec(const char *program, int number)
{
	if (number == ENOENT && has_windows_line_ends(program))
		return xasprintf(
			"exit code 127: the #! line of %s ends in CR LF; convert the file with dos2unix",
			program);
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
			 number == EACCES ? "it is not an executable file; run chmod +x on it"
			 : number == ENOEXEC
				 ? "it is not a program for this machine, and has no #! line"
				 : strerror(number));
}

static char *explain_signal(int signal)
{
	const char *remark = signal == SIGKILL	 ? ", which netbench did not send"
			     : signal == SIGPIPE ? ": it wrote to a pipe or socket that was closed"
						 : "";
	return xasprintf("killed by %s%s", signal_name(signal).text, remark);
}

char *explain_exit(const struct guard_report *report, const char *program, const char *stdout_tail,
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
	add_last_words(&out, stdout_tail, stderr_tail);
	return buffer_take(&out);
}

bool explain_blames_tracing(const char *stderr_tail)
{
	static const char *const complaints[] = {
		"effective uid is not 0", /* sudo, which a tracer keeps from gaining root. */
		"PTRACE_TRACEME",	  /* strace and ltrace. */
		"ptrace: Operation not permitted", /* gdb. */
	};
	for (size_t i = 0; i < ARRAY_LENGTH(complaints); i++)
		if (strstr(stderr_tail, complaints[i]))
			return true;
	return false;
}
