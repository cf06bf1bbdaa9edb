#include "mirror/entry.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

#define USUAL_HEAD_BYTES 2048
#define RECORD_LINE_BYTES 64
#define MOST_ABANDONED 1024

static const char *const record_words[] = {
	[RECORD_BYTES] = "bytes ", [RECORD_ABANDONED] = "abandoned "
};

/* Some of the file, as text. */
struct view {
	int fd;
	int64_t offset, length;
	char text[ENTRY_HEAD_MOST_BYTES + 1];
};

static void view_move(struct view *view, int64_t offset, size_t length)
{
	ssize_t got = pread(view->fd, view->text, length, offset);
	view->offset = offset;
	view->length = MAX(got, 0);
	view->text[view->length] = '\0';
}

static bool take_word(const char **at, const char *word)
{
	if (!text_starts_with(*at, word))
		return false;
	*at += strlen(word);
	return true;
}

static bool take_number(const char **at, int64_t *number, char after)
{
	if (!isdigit((uint8_t) * *at))
		return false;
	char *end;
	*number = strtoll(*at, &end, 10);
	*at = end + 1;
	return *end == after;
}

static bool parse_head(struct entry *entry, const char *text)
{
	struct head *head = &entry->head;
	const char *at = text, *end;
	int64_t status;
	if (!take_word(&at, "id ") || !take_number(&at, &entry->id, '\n') ||
	    !take_word(&at, "url ") || !(at = strchr(at, '\n')) || !take_word(&at, "\nstatus ") ||
	    !take_number(&at, &status, '\n') || status < 200 || status > 599 ||
	    !take_word(&at, "size "))
		return false;
	head->status = (int)status;
	if (take_word(&at, "-1\n"))
		head->size_bytes = -1;
	else if (!take_number(&at, &head->size_bytes, '\n') || head->size_bytes > ENTRY_MOST_BYTES)
		return false;
	head->ignores_range = take_word(&at, "ignores-range\n");
	head->redacted = take_word(&at, "redacted\n");
	for (; (end = strchr(at, '\n')) && end > at; at = end + 1) {
		char *line = xstrndup(at, (size_t)(end - at));
		strlist_adopt(&head->headers, line);
		if (!header_is_valid(line) || header_is_hop(line))
			return false;
	}
	entry->sound_bytes = end ? end + 1 - text : 0;
	return end;
}

static bool read_record(struct entry *entry, struct view *view, int64_t file_bytes)
{
	int64_t start = entry->sound_bytes;
	if (MIN(start + RECORD_LINE_BYTES, file_bytes) > view->offset + view->length)
		view_move(view, start, RECORD_LINE_BYTES);
	const char *line = view->text + (start - view->offset), *at = line;
	struct extent extent;
	bool has_bytes = take_word(&at, record_words[RECORD_BYTES]);
	if ((!has_bytes && !take_word(&at, record_words[RECORD_ABANDONED])) ||
	    !take_number(&at, &extent.offset, ' ') || !take_number(&at, &extent.length, '\n') ||
	    !extent.length || extent.length > entry->head.size_bytes - extent.offset)
		return false;
	extent.file_offset = start + (at - line);
	int64_t end = extent.file_offset + (has_bytes ? extent.length : 0);
	if (end > file_bytes)
		return false;
	if (has_bytes)
		*array_push(&entry->extents) = extent;
	else if (entry->abandoned.count < MOST_ABANDONED)
		*array_push(&entry->abandoned) = extent;
	entry->sound_bytes = end;
	return true;
}

static int by_offset(const void *left, const void *right)
{
	const struct extent *a = left, *b = right;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Merges those after the first `old_count` in. False if any overlap, as no writer leaves them. */
static bool sort_extents(struct entry *entry, size_t old_count)
{
	size_t count = entry->extents.count, new_count = count - old_count, out = count;
	if (!new_count || count == 1)
		return true;
	struct extent *all = entry->extents.items;
	scoped_free struct extent *added = xcalloc(new_count, sizeof *added);
	memcpy(added, all + old_count, new_count * sizeof *added);
	qsort(added, new_count, sizeof *added, by_offset);
	while (new_count)
		all[--out] = old_count && all[old_count - 1].offset > added[new_count - 1].offset
				     ? all[--old_count]
				     : added[--new_count];
	for (size_t i = MAX(out, 1); i < count; i++)
		if (all[i - 1].offset + all[i - 1].length > all[i].offset)
			return false;
	return true;
}

static bool came_from(const struct entry *entry, const char *text, int64_t file_bytes)
{
	int64_t id;
	return entry->sound_bytes && entry->sound_bytes <= file_bytes && take_word(&text, "id ") &&
	       take_number(&text, &id, '\n') && id == entry->id;
}

static bool read_entry(struct entry *entry, int fd)
{
	struct stat status;
	struct view view;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return false;
	view.fd = fd;
	view_move(&view, 0, USUAL_HEAD_BYTES);
	if (!came_from(entry, view.text, status.st_size)) {
		entry_free(entry);
		if (!strstr(view.text, "\n\n"))
			view_move(&view, 0, ENTRY_HEAD_MOST_BYTES);
		if (!parse_head(entry, view.text))
			return false;
	}
	size_t old_count = entry->extents.count;
	while (entry->sound_bytes < status.st_size && read_record(entry, &view, status.st_size))
		continue;
	return sort_extents(entry, old_count);
}

bool entry_load(struct entry *entry, int fd)
{
	if (read_entry(entry, fd))
		return true;
	entry_free(entry);
	return false;
}

void entry_free(struct entry *entry)
{
	head_free(&entry->head);
	array_free(&entry->extents);
	array_free(&entry->abandoned);
	*entry = (struct entry){ 0 };
}

struct extent entry_locate(const struct entry *entry, int64_t offset, int64_t end)
{
	const struct extent *all = entry->extents.items;
	size_t low = 0, high = entry->extents.count;
	while (low < high) { /* Finds the first that ends past the offset. */
		size_t middle = (low + high) / 2;
		if (all[middle].offset + all[middle].length > offset)
			high = middle;
		else
			low = middle + 1;
	}
	if (low == entry->extents.count)
		return (struct extent){ offset, end - offset, -1 };
	const struct extent *next = &all[low];
	if (next->offset > offset)
		return (struct extent){ offset, MIN(next->offset, end) - offset, -1 };
	return (struct extent){ offset, MIN(next->offset + next->length, end) - offset,
				next->file_offset + offset - next->offset };
}

int64_t entry_held_until(const struct entry *entry, int64_t offset, int64_t end)
{
	for (struct extent part;
	     offset < end && (part = entry_locate(entry, offset, end)).file_offset >= 0;)
		offset += part.length;
	return offset;
}

void entry_format_head(struct buffer *out, const struct head *head, const char *url)
{
	buffer_printf(out, "id %" PRId64 "\nurl %s\nstatus %d\nsize %" PRId64 "\n%s%s",
		      clock_date_ns(), url, head->status, head->size_bytes,
		      head->ignores_range ? "ignores-range\n" : "",
		      head->redacted ? "redacted\n" : "");
	array_each(line, &head->headers)
		buffer_printf(out, "%s\n", *line);
	buffer_add_char(out, '\n');
}

void entry_format_record(struct buffer *out, enum entry_record kind, int64_t offset, int64_t length)
{
	buffer_printf(out, "%s%" PRId64 " %" PRId64 "\n", record_words[kind], offset, length);
}
