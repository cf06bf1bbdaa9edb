#include "origin/access_log.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/redact.h"
#include "base/text.h"

static void add_text(struct buffer *line, const char *name, const char *text)
{
	buffer_printf(line, ",\"%s\":", name);
	if (!text) {
		buffer_add_text(line, "null");
		return;
	}
	scoped_free char *valid = text_from_bytes(text, strlen(text));
	scoped_free char *redacted = redact_text(valid);
	json_add_string(line, redacted);
}

static void add_faults(struct buffer *line, const struct fate *fate)
{
	int count = 0;
	buffer_add_text(line, ",\"faults\":[");
	for (int fault = 0; fault < FAULT_COUNT; fault++)
		if (fate->has[fault])
			buffer_printf(line, "%s\"%s\"", count++ ? "," : "", fault_names[fault]);
	buffer_add_char(line, ']');
}

int access_log_write(int fd, int64_t connection, const struct exchange *exchange)
{
	const struct response *response = &exchange->response;
	int64_t duration_ns = clock_now_ns() - exchange->arrived_ns;
	scoped_buffer struct buffer line = { 0 };
	buffer_printf(&line, "{\"started_at\":\"%s\",\"connection\":%" PRId64,
		      clock_format_date(clock_date_ns() - duration_ns).text, connection);
	add_text(&line, "method", exchange->request.method);
	add_text(&line, "target", exchange->request.target);
	add_text(&line, "range", request_range(&exchange->request));
	if (response->sent_bytes)
		buffer_printf(&line, ",\"http_status\":%d", response->status);
	else
		add_text(&line, "http_status", NULL);
	buffer_printf(&line, ",\"body_bytes\":%" PRId64 ",\"duration_s\":%.6f",
		      response_body_bytes_sent(response), seconds_from_ns(duration_ns));
	add_faults(&line, &exchange->fate);
	buffer_add_text(&line, "}\n");
	return write_all(fd, line.data, line.length);
}
