#include "origin/mirror/held.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/files.h"
#include "base/stretch.h"
#include "base/text.h"
#include "origin/mirror/signatures.h"
#include "origin/object.h"

#define SHORT_STRETCH_BYTES 65536 /* Fetching it again is quicker than another request. */

static struct object describe(const struct entry *entry)
{
	const struct strlist *headers = &entry->head.headers;
	return (struct object){ .size_bytes = entry->head.size_bytes,
				.etag = header_find(headers, "ETag"),
				.modified = header_find(headers, "Last-Modified"),
				.type = header_find(headers, "Content-Type"),
				.entry = entry };
}

static void measure_lack(const struct entry *entry, const struct range *range,
			 struct shortfall *shortfall)
{
	struct range *gap = &shortfall->gap;
	for (int64_t at = range->first; at <= range->last;) {
		struct extent part = entry_locate(entry, at, range->last + 1);
		at += part.length;
		if (part.file_offset >= 0)
			continue;
		if (!shortfall->lacking_bytes)
			*gap = (struct range){ part.offset, at - 1 };
		else if (gap->first >= range->first && part.offset > gap->last &&
			 part.offset - gap->last <= SHORT_STRETCH_BYTES)
			gap->last = at - 1;
		shortfall->lacking_bytes =
			MIN(shortfall->lacking_bytes + part.length, ENTRY_MOST_BYTES);
	}
}

static bool was_abandoned(const struct entry *entry, const struct range *range)
{
	array_each(asked, &entry->abandoned)
		if (asked->offset == range->first &&
		    asked->offset + asked->length - 1 == range->last)
			return true;
	return false;
}

static enum held how_much_is_held(const struct request *request, const struct object *object,
				  struct shortfall *shortfall)
{
	struct range ranges[RANGE_MOST];
	int count = object_wanted(request, object, ranges);
	for (int i = 0; i < count; i++)
		measure_lack(object->entry, &ranges[i], shortfall);
	if (!shortfall->lacking_bytes)
		return HELD_ALL;
	shortfall->version = object->entry->head;
	shortfall->version.headers = (struct strlist){ 0 };
	strlist_add_all(&shortfall->version.headers, &object->entry->head.headers);
	if (count == 1 && was_abandoned(object->entry, ranges))
		return HELD_START;
	bool is_one_gap = count == 1 && shortfall->gap.first == ranges->first &&
			  shortfall->gap.last == ranges->last;
	return is_one_gap || object->ignores_range ? HELD_NONE : HELD_SOME;
}

static enum held answer_object(struct mirror_source *source, const struct question *question,
			       bool ignore_range, struct response *response,
			       struct shortfall *shortfall)
{
	scoped_fd int fd = -1;
	const struct entry *entry = mirror_find(&source->mirror, &question->key, O_RDONLY, &fd);
	if (!entry || entry->head.status != 200 || entry->head.size_bytes < 0)
		return HELD_NONE;
	struct object object = describe(entry);
	bool is_whole = entry_held_until(entry, 0, object.size_bytes) == object.size_bytes;
	object.ignores_range = entry->head.ignores_range || (ignore_range && is_whole);
	enum held held = how_much_is_held(question->request, &object, shortfall);
	if (held != HELD_ALL && held != HELD_START)
		return held;
	if (!is_whole)
		map_put(&source->served, question->key.text, KEY_DIGITS)->value = source;
	object_answer(question->request, &object, fd, response);
	fd = -1;
	array_each(line, &entry->head.headers)
		if (!header_is_one_of(
			    *line, WORDS("ETag", "Last-Modified", "Content-Type", "Accept-Ranges")))
			response_add_line(response, *line);
	return held;
}

/* Some answers are only for want of a better one: the real server might now give another. */
static bool is_final(struct mirror_source *source, const struct question *question,
		     const struct head *head)
{
	if (head->status / 100 == 3) /* A login leads back to the same URL, with a cookie. */
		return !request_header(question->request, "Cookie");
	if (head->status < 400 || head->status == 404 || head->status == 410 ||
	    head->status == 412 || head->status == 416)
		return !head->redacted;
	/* A URL that is signed for GET refuses HEAD; any other refusal may be of a wrong password.
	 */
	return request_is_head(question->request) &&
	       faccessat(source->mirror.folder_fd, question->key.text, F_OK, 0) == 0;
}

enum reply_use { AS_RECORDED, WITHOUT_BODY };

static bool answer_reply(struct mirror_source *source, const struct question *question,
			 struct mirror_key key, enum reply_use use, struct response *response)
{
	scoped_fd int fd = -1;
	const struct entry *entry = mirror_find(&source->mirror, &key, O_RDONLY, &fd);
	if (!entry || !(source->offline || is_final(source, question, &entry->head)))
		return false;
	const struct head *head = &entry->head;
	const char *location = header_find(&head->headers, "Location");
	bool is_head = request_is_head(question->request);
	int64_t body_bytes = is_head || use == WITHOUT_BODY ? 0 : MAX(head->size_bytes, 0);
	if (entry_held_until(entry, 0, body_bytes) < body_bytes ||
	    (use == WITHOUT_BODY && head->status != 404 && !location))
		return false;
	if (location && !source->offline)
		signatures_note_redirect(&source->signers, question, location);
	if (is_head && head->status == 200)
		map_put(&source->served, question->key.text, KEY_DIGITS)->value = source;
	response_start(response, head->status);
	array_each(line, &head->headers)
		response_add_line(response, *line);
	response->file_fd = fd;
	fd = -1;
	response_add_entry(response, entry, 0, body_bytes);
	response->promised_bytes = is_head ? head->size_bytes : 0;
	return true;
}

static bool answer_any_reply(struct mirror_source *source, const struct question *question,
			     struct response *response)
{
	return answer_reply(source, question, question_variant_key(question), AS_RECORDED,
			    response) ||
	       answer_reply(source, question,
			    key_of_reply(&question->key, question->request->method), AS_RECORDED,
			    response);
}

enum held held_answer(struct mirror_source *source, const struct question *question,
		      bool ignore_range, struct response *response, struct shortfall *shortfall)
{
	bool is_head = request_is_head(question->request);
	head_free(&shortfall->version);
	*shortfall = (struct shortfall){ 0 };
	if (is_head && answer_any_reply(source, question, response))
		return HELD_ALL;
	enum held held = answer_object(source, question, ignore_range, response, shortfall);
	if (held == HELD_ALL || held == HELD_START)
		return held;
	if (!is_head && answer_any_reply(source, question, response))
		return HELD_ALL;
	/* Readers differ in which method they ask first. */
	struct mirror_key other = key_of_reply(&question->key, is_head ? "GET" : "HEAD");
	if (source->offline && !shortfall->lacking_bytes &&
	    answer_reply(source, question, other, WITHOUT_BODY, response))
		return HELD_ALL;
	return held;
}
