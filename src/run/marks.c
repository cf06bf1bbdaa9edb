#include "run/marks.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/units.h"

#define BLANKS " \t"
#define QUOTED_COLUMNS 60

void marks_begin(struct marks *marks, struct result *result, int64_t zero_ns)
{
	*marks = (struct marks){ .result = result, .zero_ns = zero_ns };
	result_enter_phase(result, "start", 0);
}

/* Cuts the first word off `*text`. */
static char *next_word(char **text)
{
	char *word = *text + strspn(*text, BLANKS);
	char *end = word + strcspn(word, BLANKS);
	*text = end + strspn(end, BLANKS);
	*end = '\0';
	return word;
}

static bool is_name(const char *text)
{
	if (!*text || strlen(text) > MARKS_NAME_BYTES)
		return false;
	scoped_free char *printable = text_printable(text, KEEP_ONE_LINE);
	return text_equal(printable, text);
}

static bool take_phase(struct marks *marks, char *name, double time_s)
{
	struct result *result = marks->result;
	if (!is_name(name) || result->spans.count == MARKS_SPANS ||
	    (result->phases.count == MARKS_PHASES && result_find_phase(result, name) == UNKNOWN))
		return false;
	/* Lines of several writers can arrive out of order. */
	double latest_s = result->spans.items[result->spans.count - 1].start_s;
	result_enter_phase(result, name, MAX(time_s, latest_s));
	return true;
}

/* NULL for a bad name, or one too many. */
static struct map_entry *entry_for(struct map *map, const char *name)
{
	if (!is_name(name) || (map->count == MARKS_METRICS && !map_get(map, name, strlen(name))))
		return NULL;
	return map_put(map, name, strlen(name));
}

static bool take_metric(struct marks *marks, char *rest, double time_s)
{
	(void)time_s;
	struct result *result = marks->result;
	const char *name = next_word(&rest);
	double value;
	struct map_entry *entry =
		parse_number(rest, &value) ? entry_for(&marks->metrics, name) : NULL;
	if (!entry)
		return false;
	if (!entry->value) {
		array_push(&result->metrics)->name = result_keep(result, name);
		entry->value = (void *)(uintptr_t)result->metrics.count;
	}
	result->metrics.items[(uintptr_t)entry->value - 1].value = value;
	return true;
}

static void replace(char **text, const char *with)
{
	free(*text);
	*text = xstrdup(with);
}

static bool take_info(struct marks *marks, char *rest, double time_s)
{
	(void)time_s;
	const char *key = next_word(&rest);
	struct map_entry *entry =
		text_starts_with(key, REMARK_PREFIX) ? NULL : entry_for(&marks->info, key);
	if (!entry)
		return false;
	if (!entry->value)
		*array_push(&marks->info_order) = entry;
	free(entry->value);
	entry->value = xstrdup(redact_is_secret(entry->key, rest) ? REDACTED : rest);
	return true;
}

static bool take_checksum(struct marks *marks, char *hex, double time_s)
{
	(void)time_s;
	if (!*hex || hex[strspn(hex, "0123456789abcdefABCDEF")])
		return false;
	replace(&marks->checksum, hex);
	for (char *digit = marks->checksum; *digit; digit++)
		*digit = (char)tolower(*digit);
	return true;
}

static bool take_skip(struct marks *marks, char *reason, double time_s)
{
	(void)time_s;
	replace(&marks->skip_reason, *reason ? reason : "the case gave no reason");
	return true;
}

static const struct {
	const char *word;
	bool (*apply)(struct marks *marks, char *rest, double time_s);
} kinds[] = {
	{ "phase", take_phase },       { "metric", take_metric }, { "info", take_info },
	{ "checksum", take_checksum }, { "skip", take_skip },
};

static bool take_line(struct marks *marks, char *rest, int64_t now_ns)
{
	int64_t time_ns = now_ns;
	const char *word = next_word(&rest);
	if (*word == '@') {
		if (!parse_integer(word + 1, &time_ns))
			return false;
		/* Such a stamp is from another clock; arrival is nearer the truth. */
		if (time_ns < marks->zero_ns || time_ns > now_ns)
			time_ns = now_ns;
		word = next_word(&rest);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		if (text_equal(word, kinds[i].word))
			return kinds[i].apply(marks, rest,
					      seconds_from_ns(time_ns - marks->zero_ns));
	return false;
}

static void ignore_line(struct marks *marks, size_t length)
{
	if (marks->ignored++)
		return;
	scoped_free char *text = text_from_bytes(marks->line, length);
	scoped_free char *redacted = redact_text(text);
	scoped_free char *printable = text_printable(redacted, KEEP_ONE_LINE);
	marks->first_ignored = text_shorten(printable, QUOTED_COLUMNS);
}

static void end_line(struct marks *marks, int64_t now_ns)
{
	size_t length = marks->line_bytes;
	marks->line_bytes = 0;
	if (length > MARKS_LINE_BYTES) {
		ignore_line(marks, strnlen(marks->line, MARKS_LINE_BYTES));
		return;
	}
	while (length && isspace((uint8_t)marks->line[length - 1]))
		length--;
	char copy[sizeof marks->line];
	memcpy(copy, marks->line, length);
	copy[length] = '\0';
	if (length && (strlen(copy) < length || !take_line(marks, copy, now_ns)))
		ignore_line(marks, length);
}

void marks_feed(struct marks *marks, const char *bytes, size_t length, int64_t now_ns)
{
	while (length) {
		const char *newline = memchr(bytes, '\n', length);
		size_t part = newline ? (size_t)(newline - bytes) : length;
		size_t kept = MIN(part, sizeof marks->line - marks->line_bytes);
		memcpy(marks->line + marks->line_bytes, bytes, kept);
		marks->line_bytes += kept;
		if (!newline)
			return;
		end_line(marks, now_ns);
		bytes += part + 1;
		length -= part + 1;
	}
}

static void keep_info(struct marks *marks)
{
	struct result *result = marks->result;
	array_each(item, &marks->info_order) {
		struct map_entry *entry = *item;
		*array_push(&result->info) = (struct info){ result_keep(result, entry->key),
							    result_keep(result, entry->value) };
		free(entry->value);
	}
	if (!marks->ignored)
		return;
	result_add_remark(result, REMARK_IGNORED_MARKS, "ignored %s mark%s; the first: %s",
			  format_count(marks->ignored).text, plural(marks->ignored),
			  marks->first_ignored);
}

const char *marks_finish(struct marks *marks, int64_t now_ns)
{
	struct result *result = marks->result;
	end_line(marks, now_ns);
	keep_info(marks);
	result->checksum = result_keep(result, marks->checksum);
	const char *skip_reason = result_keep(result, marks->skip_reason);
	array_free(&marks->info_order);
	map_free(&marks->metrics);
	map_free(&marks->info);
	free(marks->checksum);
	free(marks->skip_reason);
	free(marks->first_ignored);
	return skip_reason;
}
