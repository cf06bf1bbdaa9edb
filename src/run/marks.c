#include "run/marks.h"

#include <ctype.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/units.h"

#define BLANKS " \t"
#define QUOTED_COLUMNS 60

static int64_t find_phase(const struct marks_report *report, const char *name)
{
	array_each(phase, &report->phases)
		if (text_equal(phase->name, name))
			return phase - report->phases.items;
	return UNKNOWN;
}

static bool is_measured(const struct marks *marks, const char *name)
{
	scoped_free char *measure = marks->measure ? redact_text(marks->measure) : NULL;
	return text_equal(name, measure);
}

static int64_t find_or_add_phase(struct marks *marks, const char *name, double start_s)
{
	struct marks_report *report = marks->report;
	int64_t index = find_phase(report, name);
	if (index != UNKNOWN)
		return index;
	index = (int64_t)report->phases.count;
	*array_push(&report->phases) =
		(struct marked_phase){ map_intern(&report->strings, name), start_s };
	if (is_measured(marks, name))
		report->measured = index;
	return index;
}

static void enter_phase(struct marks *marks, const char *name, double start_s)
{
	int64_t index = find_or_add_phase(marks, name, start_s);
	*array_push(&marks->report->spans) = (struct span){ index, start_s };
}

void marks_begin(struct marks *marks, struct marks_report *report, const char *measure)
{
	*marks = (struct marks){ report, measure };
	*report = (struct marks_report){ .measured = UNKNOWN };
	enter_phase(marks, "start", 0);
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

static bool take_phase(struct marks *marks, char *text, double time_s)
{
	struct marks_report *report = marks->report;
	const struct span *last = marks_last_span(report);
	bool too_long = strlen(text) > MARKS_NAME_BYTES;
	if (!too_long && !is_name(text))
		return false;
	time_s = MAX(time_s, last->start_s); /* Lines of several writers can arrive out of order. */
	scoped_free char *name = redact_text(text);
	bool has_room =
		!too_long && (report->phases.count < MARKS_PHASES ||
			      find_phase(report, name) != UNKNOWN || is_measured(marks, name));
	if (has_room && report->spans.count < MARKS_SPANS) {
		enter_phase(marks, name, time_s);
		return true;
	}
	if (!text_equal(report->phases.items[last->phase].name, MARKS_OTHER_PHASES))
		enter_phase(marks, MARKS_OTHER_PHASES, time_s);
	if (has_room) {
		int64_t index = find_or_add_phase(marks, name, time_s);
		report->phases.items[index].incomplete = true;
	}
	return false;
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
	struct marks_report *report = marks->report;
	const char *name = next_word(&rest);
	double value;
	struct map_entry *entry =
		parse_number(rest, &value) ? entry_for(&marks->metrics, name) : NULL;
	if (!entry)
		return false;
	if (!entry->value) {
		array_push(&report->metrics)->name = map_intern(&report->strings, name);
		entry->value = (void *)(uintptr_t)report->metrics.count;
	}
	report->metrics.items[(uintptr_t)entry->value - 1].value = value;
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

static bool take_question(struct marks *marks, char *rest, double time_s)
{
	struct question question = { 0 };
	int64_t start_ns, end_ns;
	if (!parse_integer(next_word(&rest), &question.number) ||
	    !parse_integer(next_word(&rest), &start_ns) ||
	    !parse_integer(next_word(&rest), &end_ns))
		return false;
	start_ns = MAX(start_ns, marks->zero_ns);
	question.end_s = MIN(seconds_from_ns(MAX(end_ns, start_ns) - marks->zero_ns), time_s);
	question.start_s = MIN(seconds_from_ns(start_ns - marks->zero_ns), question.end_s);
	for (const char *word; *(word = next_word(&rest));) {
		question.wants_findings |= text_equal(word, "findings");
		question.outbound_only |= text_equal(word, "outbound");
	}
	*array_push(&marks->questions) = question;
	return true;
}

static const struct {
	const char *word;
	bool (*apply)(struct marks *marks, char *rest, double time_s);
} kinds[] = {
	{ "phase", take_phase },       { "metric", take_metric }, { "info", take_info },
	{ "checksum", take_checksum }, { "skip", take_skip },	  { "ask", take_question },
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
	struct marks_report *report = marks->report;
	array_each(item, &marks->info_order) {
		struct map_entry *entry = *item;
		*array_push(&report->info) =
			(struct info){ map_intern(&report->strings, entry->key),
				       map_intern(&report->strings, entry->value) };
		free(entry->value);
	}
	if (!marks->ignored)
		return;
	scoped_free char *remark = xasprintf("ignored %s invalid mark%s; the first was: %s",
					     format_count(marks->ignored).text,
					     plural(marks->ignored), marks->first_ignored);
	report->ignored = map_intern(&report->strings, remark);
}

void marks_finish(struct marks *marks, int64_t now_ns)
{
	struct marks_report *report = marks->report;
	end_line(marks, now_ns);
	keep_info(marks);
	report->checksum = map_intern(&report->strings, marks->checksum);
	report->skip_reason = map_intern(&report->strings, marks->skip_reason);
	array_free(&marks->info_order);
	array_free(&marks->questions);
	map_free(&marks->metrics);
	map_free(&marks->info);
	free(marks->checksum);
	free(marks->skip_reason);
	free(marks->first_ignored);
}
