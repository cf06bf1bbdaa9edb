#include "origin/mirror/notes.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/redact.h"
#include "base/text.h"
#include "origin/mirror/question.h"

static void add_note(const struct client *client, const struct mirror_source *source,
		     struct steering_note note, const char *head)
{
	scoped_buffer struct buffer bytes = { 0 };
	note.connection = client->number;
	note.client_port = client->client_port;
	note.end_ns = note.end_ns ?: note.start_ns;
	note.head_bytes = (int64_t)strlen(head);
	buffer_add(&bytes, &note, sizeof note);
	buffer_add_text(&bytes, head);
	if (!source->steering->lacks_notes &&
	    write_all(source->notes_fd, bytes.data, bytes.length) < 0)
		source->steering->lacks_notes = true;
}

void notes_add_opening(const struct client *client, const struct mirror_source *source)
{
	if (!client->is_unseen)
		return;
	source->steering->unseen_clients++;
	add_note(client, source,
		 (struct steering_note){ NOTE_OPENED, .start_ns = client->accepted_ns }, "");
}

/* Only what a ledger keeps, so that no credential is written. */
static void add_request(const struct client *client, const struct mirror_source *source,
			const struct request *request, const char *url, int64_t arrived_ns)
{
	scoped_free char *redacted = redact_text(url);
	const char *host = request_header(request, "Host"), *range = request_range(request);
	scoped_free char *head =
		xasprintf("%s %s HTTP/1.1\r\nHost: %s\r\n%s%s%s\r\n", request->method, redacted,
			  text_or_empty(host), range ? "Range: " : "", text_or_empty(range),
			  range ? "\r\n" : "");
	add_note(client, source, (struct steering_note){ NOTE_REQUEST, .start_ns = arrived_ns },
		 head);
}

void notes_add_exchange(const struct client *client, const struct mirror_source *source,
			const struct exchange *exchange, bool is_tls)
{
	const struct request *request = &exchange->request;
	const struct response *response = &exchange->response;
	struct question question;
	if (!client->is_unseen || text_equal(request->method, "CONNECT"))
		return;
	if (!request->path || !question_read(&question, request, is_tls, client->port)) {
		source->steering->lacks_notes = true;
		return;
	}
	add_request(client, source, request, question.url, exchange->arrived_ns);
	question_free(&question);
	if (response->sent_bytes < (int64_t)response->head.length || !response->sent_bytes)
		return;
	scoped_free char *head = redact_text(response->head.data);
	add_note(client, source,
		 (struct steering_note){ NOTE_RESPONSE, .start_ns = exchange->answered_ns,
					 .end_ns = clock_now_ns(),
					 .body_bytes = response_body_bytes_sent(response) },
		 head);
}

void notes_add_closing(const struct client *client, const struct mirror_source *source)
{
	if (!client->is_unseen)
		return;
	add_note(client, source, (struct steering_note){ NOTE_CLOSED, .start_ns = clock_now_ns() },
		 "");
	source->steering->unseen_clients--;
}
