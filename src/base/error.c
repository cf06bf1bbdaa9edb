#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/messages.h"
#include "base/redact.h"
#include "base/terminal.h"
#include "base/text.h"

void error_format(struct error *err, enum exit_status status, const char *format, ...)
{
	char message[sizeof err->message]; /* An argument may be the old message. */
	va_list args;
	va_start(args, format);
	vsnprintf(message, sizeof message, format, args);
	va_end(args);
	memcpy(err->message, message, sizeof message);
	err->status = status;
}

void error_prepend(struct error *err, const char *format, ...)
{
	char context[sizeof err->message];
	va_list args;
	va_start(args, format);
	vsnprintf(context, sizeof context, format, args);
	va_end(args);
	error_format(err, err->status, "%s: %s", context, err->message);
}

static void print_line(const char *message)
{
	scoped_free char *redacted = redact_text(message);
	scoped_free char *line = text_printable(redacted, KEEP_ONE_LINE);
	progress_clear();
	fflush(stdout);
	messages_printf("netbench: %s\n", line);
}

int error_print(const struct error *err)
{
	print_line(err->message);
	return (int)err->status;
}

void warn_user(const char *format, ...)
{
	struct error warning;
	va_list args;
	va_start(args, format);
	vsnprintf(warning.message, sizeof warning.message, format, args);
	va_end(args);
	print_line(warning.message);
}
