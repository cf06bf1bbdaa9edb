#include "origin/mirror/recording.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/redact.h"
#include "base/stretch.h"
#include "base/text.h"
#include "base/url.h"
#include "base/url_identity.h"
#include "mirror/journal.h"
#include "mirror/writing.h"
#include "origin/mirror/signatures.h"
#include "origin/range.h"

#define INSPECTED_MOST_BYTES (1 << 20)

/* Secrets, what is true of only one response, and checksums that would not fit another range. */
#define UNKEPT_HEADERS                                                                             \
	WORDS("Set-Cookie", "Authentication-Info", "Date", "Server", "Age", "Via", "X-Cache",      \
	      "X-Cache-", "CF-", "X-Amz-Cf-", "X-Amz-Id-2", "X-Amz-Request-Id", "X-Amz-Checksum-", \
	      "X-Goog-Hash", "X-Ms-Content-", "Content-MD5", "Digest", "Content-Digest")

/* As opposed to what a program wrote for this request, which may hand out a token or a signed URL.
 */
static bool is_stored_file(const struct head *answer)
{
	const char *etag = header_find(&answer->headers, "ETag");
	const char *control = text_or_empty(header_find(&answer->headers, "Cache-Control"));
	return answer->status == 206 ||
	       text_equal(header_find(&answer->headers, "Accept-Ranges"), "bytes") ||
	       (etag && !text_starts_with(etag, "W/") && !strstr(control, "no-store"));
}

static bool is_success(const struct head *answer)
{
	return answer->status == 200 || answer->status == 206;
}

bool recording_needs_whole(const struct head *answer)
{
	return answer->size_bytes < 0 || !is_success(answer) ||
	       (answer->size_bytes <= INSPECTED_MOST_BYTES && !is_stored_file(answer));
}

static void copy_head(struct recording *recording, const struct question *question,
		      const struct head *answer)
{
	recording->head = (struct head){ answer->status, answer->size_bytes };
	array_each(line, &answer->headers) {
		if (header_is_one_of(*line, UNKEPT_HEADERS) ||
		    (recording->is_object && header_is_one_of(*line, WORDS("Content-Range"))))
			continue;
		if (!header_is_one_of(*line, WORDS("Location"))) {
			strlist_adopt(&recording->head.headers, redact_text(*line));
			continue;
		}
		scoped_free char *fresh =
			url_resolve(question->url, header_find(&answer->headers, "Location"));
		scoped_free char *stored = key_redact_url(fresh);
		strlist_adopt(&recording->head.headers, xasprintf("Location: %s", stored));
		signatures_note_redirect(&recording->source->signers, question, stored);
		signatures_note_fresh(&recording->source->signers, fresh);
	}
}

static bool varies_by_accept(const struct head *answer)
{
	const char *at = text_or_empty(header_find(&answer->headers, "Vary"));
	while ((at = strcasestr(at, "Accept")) && *(at += strlen("Accept")) == '-')
		continue;
	return at && !is_stored_file(answer);
}

static bool is_variant(const struct head *answer)
{
	const char *coding = header_find(&answer->headers, "Content-Encoding");
	return answer->status == 206 || answer->status == 304 || answer->status == 412 ||
	       answer->status == 416 || (coding && !text_equal(coding, "identity"));
}

/* Whether the body is plain bytes of the object; if so, which, and of how many. */
static bool find_in_object(const struct head *answer, int64_t *first, int64_t *size_bytes)
{
	struct head as_whole = *answer;
	struct range range;
	as_whole.status = 200;
	if (!is_success(answer) || is_variant(&as_whole) || varies_by_accept(answer))
		return false;
	*size_bytes = answer->size_bytes;
	if (answer->status == 206) {
		if (!range_parse_content(header_find(&answer->headers, "Content-Range"), &range,
					 size_bytes) ||
		    range.last - range.first + 1 != answer->size_bytes)
			return false;
		*first = range.first;
	}
	return *size_bytes <= ENTRY_MOST_BYTES;
}

static bool asked_for_less(const struct request *request, int64_t size_bytes)
{
	struct range ranges[RANGE_MOST];
	return request_range(request) && !request_header(request, "If-Range") &&
	       range_parse(request_range(request), size_bytes, ranges) == 1 &&
	       ranges->last - ranges->first + 1 < size_bytes;
}

static void report_change(const struct recording *recording)
{
	struct mirror_source *source = recording->source;
	if (map_get(&source->served, recording->key.text, KEY_DIGITS))
		journal_add(
			source->journal_fd, JOURNAL_MIXED,
			"%s has changed on its server, after some of its old version had been read; the mirror has discarded the old version, so run again",
			recording->url);
	else
		journal_add(source->journal_fd, JOURNAL_CHANGED,
			    "%s has changed on its server; the mirror has dropped its old bytes",
			    recording->url);
	map_remove(&source->served, recording->key.text, KEY_DIGITS);
}

static void store(struct recording *recording, struct addition addition)
{
	struct mirror_source *source = recording->source;
	bool was_other;
	addition.key = recording->key;
	addition.url = recording->url;
	addition.head = &recording->head;
	if (!recording->is_on)
		return;
	if (mirror_add(&source->mirror, &addition, &was_other) < 0) {
		journal_add(source->journal_fd, JOURNAL_UNSTORED, "cannot store %s in %s: %m",
			    recording->url, source->mirror.path);
		recording->is_on = false;
	}
	if (was_other && recording->is_object)
		report_change(recording);
}

/* From now on the object answers for itself, unless the server treats HEAD in another way. */
static void drop_replies(struct recording *recording)
{
	struct mirror *mirror = &recording->source->mirror;
	struct mirror_key get = key_of_reply(&recording->key, "GET"),
			  head = key_of_reply(&recording->key, "HEAD");
	scoped_fd int fd = -1;
	const struct entry *entry = mirror_find(mirror, &head, O_RDONLY, &fd);
	mirror_remove(mirror, &get);
	if (!entry || (entry->head.status != 200 && entry->head.status != 404))
		return;
	if (entry->head.status == 200 && entry->head.size_bytes >= 0 &&
	    is_stored_file(&entry->head) && !head_same_version(&entry->head, &recording->head))
		report_change(recording);
	mirror_remove(mirror, &head);
}

/* An error may quote the request's secrets in any form. Only its length and S3's code are kept. */
static void blank_out(struct buffer *body)
{
	const char *code = strstr(buffer_text(body), "<Code>");
	size_t code_bytes = 0, length = body->length;
	while (code && isalpha((uint8_t)code[strlen("<Code>") + code_bytes]))
		code_bytes++;
	scoped_free char *kept = xasprintf("<Error><Code>%.*s</Code></Error>", (int)code_bytes,
					   code ? code + strlen("<Code>") : "");
	memset(body->data, ' ', length);
	if (code && strlen(kept) <= length)
		memcpy(body->data, kept, strlen(kept));
}

/* Returns whether a successful answer had to be changed. */
static bool remove_secrets(const struct question *question, const struct head *answer,
			   struct buffer *body)
{
	if (!body->length || (is_success(answer) && is_stored_file(answer)))
		return false;
	if (answer->status >= 300 && (answer->status < 400 || question_has_secret(question))) {
		blank_out(body);
		return false;
	}
	if (body->length > INSPECTED_MOST_BYTES || memchr(body->data, '\0', body->length))
		return false;
	scoped_free char *redacted = redact_text(body->data);
	if (text_equal(redacted, body->data))
		return false;
	buffer_set_length(body, 0);
	buffer_add_text(body, redacted);
	return is_success(answer);
}

/* Returns false if the answer says nothing that lasts. */
static bool place_reply(struct recording *recording, const struct question *question,
			const struct head *answer)
{
	struct mirror *mirror = &recording->source->mirror;
	int status = answer->status;
	bool is_get = !request_is_head(question->request);
	if (status >= 500 || status == 408 || status == 429)
		return false;
	if (is_get && (status == 404 || status == 410 || status == 412) &&
	    mirror_remove(mirror, &question->key))
		report_change(recording);
	/* Kept beside the object, a refusal or a login would pass for the answer to any missing
	 * range. */
	if (is_get && status >= 300 && !is_variant(answer) &&
	    faccessat(mirror->folder_fd, question->key.text, F_OK, 0) == 0)
		return false;
	recording->key = is_variant(answer) || varies_by_accept(answer)
				 ? question_variant_key(question)
				 : key_of_reply(&question->key, question->request->method);
	return true;
}

void recording_start(struct recording *recording, struct mirror_source *source,
		     const struct question *question, const struct head *answer,
		     const struct buffer *whole)
{
	scoped_free char *identity = url_identity(question->url);
	scoped_buffer struct buffer body = { 0 };
	bool is_get = !request_is_head(question->request);
	int64_t size_bytes = answer->size_bytes;
	recording_free(recording);
	*recording = (struct recording){ source, question->key, redact_text(identity) };
	if (whole && whole->length)
		buffer_add(&body, whole->data, whole->length);
	bool redacted = remove_secrets(question, answer, &body);
	recording->is_object =
		is_get && !redacted && find_in_object(answer, &recording->first, &size_bytes);
	recording->is_on = recording->is_object || place_reply(recording, question, answer);
	copy_head(recording, question, answer);
	recording->head.redacted = redacted;
	if (recording->is_object) {
		recording->head.status = 200;
		recording->head.size_bytes = size_bytes;
		recording->head.ignores_range =
			answer->status == 200 && asked_for_less(question->request, size_bytes);
		drop_replies(recording);
	} else if (whole && is_get) {
		recording->head.size_bytes = (int64_t)body.length;
	}
	if (redacted)
		journal_add(
			source->journal_fd, JOURNAL_REDACTED,
			"the answer to %s contains a secret, which was left out of the mirror's copy",
			recording->url);
	recording->next = recording->first;
	recording->end = recording->first + (is_get ? answer->size_bytes : 0);
	store(recording, (struct addition){ .replaces = !recording->is_object });
	recording_add(recording, &body);
}

void recording_add(struct recording *recording, const struct buffer *bytes)
{
	if (bytes->length)
		store(recording, (struct addition){ .offset = recording->next,
						    .length = (int64_t)bytes->length,
						    .bytes = bytes->data });
	recording->next += (int64_t)bytes->length;
}

void recording_abandon(struct recording *recording)
{
	if (recording->is_object && recording->next < recording->end)
		store(recording, (struct addition){ .kind = RECORD_ABANDONED,
						    .offset = recording->first,
						    .length = recording->end - recording->first });
}

void recording_free(struct recording *recording)
{
	free(recording->url);
	head_free(&recording->head);
	*recording = (struct recording){ 0 };
}

void recording_forget_redirect(struct mirror_source *source, const char *url)
{
	struct mirror_key key = key_of_url(url);
	struct mirror_key get = key_of_reply(&key, "GET"), head = key_of_reply(&key, "HEAD");
	mirror_remove(&source->mirror, &get);
	mirror_remove(&source->mirror, &head);
}
