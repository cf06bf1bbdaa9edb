#include "run/output.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/files.h"
#include "base/redact.h"
#include "base/terminal.h"
#include "base/text.h"

#define READ_BYTES 65536
#define PIPE_BYTES (4 * READ_BYTES)
/* A secret is recognised only whole, so this much is kept on the far side of any cut. */
#define SECRET_MAX_BYTES 8192
#define RECENT_BYTES (OUTPUT_TAIL_BYTES + SECRET_MAX_BYTES)
#define LINE_MAX_BYTES (8 * SECRET_MAX_BYTES)
#define CUT_ATTEMPTS 16

int output_open(struct output *output, void (*echo)(const char *text), struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return error_system(err, "cannot make a pipe: %m");
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
	*output = (struct output){ ends[0], ends[1], echo };
	return 0;
}

void output_close(struct output *output)
{
	close_descriptor(&output->read_fd);
	close_descriptor(&output->write_fd);
	buffer_free(&output->recent);
	buffer_free(&output->unechoed);
}

static char *redact_bytes(const char *bytes, size_t length)
{
	scoped_free char *text = text_from_bytes(bytes, length);
	return redact_text(text);
}

/* Progress bars redraw themselves after a carriage return: each drawing becomes a line. */
static void replace_returns(char *text)
{
	char *out = text;
	for (const char *in = text; *in; in++)
		if (*in != '\r')
			*out++ = *in;
		else if (in[1] != '\n')
			*out++ = '\n';
	*out = '\0';
}

static void echo_front(struct output *output, size_t length)
{
	if (!length)
		return;
	scoped_free char *redacted = redact_bytes(output->unechoed.data, length);
	replace_returns(redacted);
	scoped_free char *safe = text_printable(redacted, KEEP_LINES);
	progress_clear();
	output->echo(safe);
	buffer_drop_front(&output->unechoed, length);
}

/* Where an endless line can be cut so that its halves read as the whole does. */
static size_t harmless_cut(const struct buffer *line)
{
	scoped_free char *whole = redact_bytes(line->data, line->length);
	size_t cut = line->length - SECRET_MAX_BYTES;
	for (int attempt = 0; attempt < CUT_ATTEMPTS; attempt++) {
		scoped_free char *front = redact_bytes(line->data, cut);
		scoped_free char *back = redact_bytes(line->data + cut, line->length - cut);
		if (text_starts_with(whole, front) && text_equal(whole + strlen(front), back))
			break;
		cut -= SECRET_MAX_BYTES / 8 + 1;
	}
	return cut;
}

static void echo_lines(struct output *output, const char *bytes, size_t length)
{
	size_t whole = length;
	/* A final carriage return may be the first half of a line ending. */
	while (whole && bytes[whole - 1] != '\n' && (bytes[whole - 1] != '\r' || whole == length))
		whole--;
	buffer_add(&output->unechoed, bytes, length);
	if (whole)
		echo_front(output, output->unechoed.length - (length - whole));
	if (output->unechoed.length > LINE_MAX_BYTES)
		echo_front(output, harmless_cut(&output->unechoed));
}

void output_add(struct output *output, const char *bytes, size_t length)
{
	if (output->echo)
		echo_lines(output, bytes, length);
	buffer_add(&output->recent, bytes, length);
	if (output->recent.length > 2 * RECENT_BYTES) {
		buffer_drop_front(&output->recent, output->recent.length - RECENT_BYTES);
		output->cut = true;
	}
}

bool output_read(struct output *output)
{
	char bytes[READ_BYTES];
	ssize_t got = output->read_fd < 0 ? 0 : read(output->read_fd, bytes, sizeof bytes);
	if (got > 0)
		output_add(output, bytes, (size_t)got);
	return got > 0;
}

void output_drain(struct output *output)
{
	/* Bounded, as a server that setup started may go on writing. */
	for (int reads = 0; reads < 4 * PIPE_BYTES / READ_BYTES && output_read(output); reads++)
		continue;
	if (!output->unechoed.length)
		return;
	buffer_add_char(&output->unechoed, '\n');
	echo_front(output, output->unechoed.length);
}

char *output_take_tail(struct output *output)
{
	scoped_free char *text = redact_bytes(buffer_text(&output->recent), output->recent.length);
	size_t length = strlen(text);
	size_t start = length > OUTPUT_TAIL_BYTES ? length - OUTPUT_TAIL_BYTES : 0;
	if (output->cut) /* The text may open with the unrecognisable end of a secret. */
		start = MIN(MAX(start, SECRET_MAX_BYTES), length);
	const char *line_end = start ? strchr(text + start - 1, '\n') : NULL;
	if (line_end && line_end - (text + start) < OUTPUT_TAIL_BYTES / 8)
		start = (size_t)(line_end + 1 - text);
	while (((uint8_t)text[start] & 0xc0) == 0x80)
		start++;
	buffer_free(&output->recent);
	output->cut = false;
	return xstrdup(text + start);
}
