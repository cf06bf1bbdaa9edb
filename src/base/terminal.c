#include "base/terminal.h"

#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/messages.h"
#include "base/text.h"
#include "base/units.h"

#define REDRAW_NS (100 * NS_PER_MS)
#define BAR_COLUMNS 24
#define FEWEST_COLUMNS 40

static int64_t drawn_at_ns; /* 0 while no progress line is showing. */

bool terminal_is_live(FILE *stream)
{
	return isatty(fileno(stream)) && !text_equal(getenv("TERM"), "dumb");
}

bool terminal_has_colour(FILE *stream)
{
	const char *no_colour = getenv("NO_COLOR");
	return terminal_is_live(stream) && !(no_colour && *no_colour);
}

size_t terminal_stated_columns(FILE *stream)
{
	struct winsize size;
	int64_t columns;
	if (parse_integer(text_or_empty(getenv("COLUMNS")), &columns) && columns > 0)
		return (size_t)MAX(columns, FEWEST_COLUMNS);
	bool known = ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col >= FEWEST_COLUMNS;
	return known ? size.ws_col : 0;
}

size_t terminal_columns(FILE *stream)
{
	size_t columns = terminal_stated_columns(stream);
	return columns ? columns : PAGE_COLUMNS;
}

static bool redraw_is_due(void)
{
	return clock_now_ns() - drawn_at_ns >= REDRAW_NS && terminal_is_live(stderr);
}

void progress_line(const char *format, ...)
{
	char text[512];
	if (!redraw_is_due())
		return;
	va_list args;
	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	scoped_free char *printable = text_printable(text, KEEP_ONE_LINE);
	scoped_free char *line = text_shorten(printable, terminal_columns(stderr) - 1);
	messages_printf("\r%s\033[K", line);
	drawn_at_ns = clock_now_ns();
}

void progress_bar(const char *what, double done_bytes, double total_bytes)
{
	scoped_buffer struct buffer bar = { 0 };
	if (!redraw_is_due())
		return;
	if (total_bytes <= 0) {
		progress_line("%s  %s", what, format_bytes(done_bytes).text);
		return;
	}
	for (int i = 0; i < BAR_COLUMNS; i++)
		buffer_add_text(&bar, i + 0.5 < BAR_COLUMNS * done_bytes / total_bytes ? "█" : "░");
	progress_line("%s  %s  %s of %s", what, bar.data, format_bytes(done_bytes).text,
		      format_bytes(total_bytes).text);
}

void progress_clear(void)
{
	if (drawn_at_ns)
		messages_write("\r\033[K");
	drawn_at_ns = 0;
}
