#include "report/sentence.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"
#include "record/profile_rows.h"

/* The reasons for the other statuses, such as an exit code or a suite's words, do not say which. */
static const bool reason_stands_alone[STATUS_COUNT] = {
	[STATUS_INTERRUPTED] = true,
	[STATUS_TIMEOUT] = true,
};

static void add_progress(struct buffer *text, const struct result *result)
{
	if (result->measure && result->measured) {
		buffer_printf(text, "%s finished in %s, then ", result->measure,
			      format_seconds(result->figures.wall_s).text);
		return;
	}
	/* With no phase named as the measured one, the last before the crash tells as much. */
	if (result->measure || !result->crashes.count || result->spans.count < 3)
		return;
	const struct phase *phase =
		&result->phases.items[result->spans.items[result->spans.count - 2].phase];
	if (phase->finished && !text_equal(phase->phase, result->crashes.items[0].phase))
		buffer_printf(text, "%s finished in %s, then ", phase->phase,
			      format_seconds(phase->figures.wall_s).text);
}

/* Of a frame without a symbol, "?? (library+0x12)", only the library says anything. */
static void add_place(struct buffer *text, const char *place)
{
	static const char nameless[] = "?? (";
	if (!text_starts_with(place, nameless)) {
		buffer_printf(text, ", in %s", place);
		return;
	}
	const char *library = place + strlen(nameless);
	buffer_printf(text, ", in %.*s", (int)strcspn(library, ")"), library);
}

static void add_crash(struct buffer *text, const struct result *result)
{
	const struct crash *crash = result->crashes.items;
	add_progress(text, result);
	buffer_add_text(text, crash->signal ? crash->signal : "a crash");
	if (crash->phase && result->phases.count > 1)
		buffer_printf(text, " in phase %s", crash->phase);
	scoped_free char *line = crash->site ? site_place(crash->site) : NULL;
	if (line)
		buffer_printf(text, " at %s", line);
	if (crash->place)
		add_place(text, crash->place);
	if (result->exit_code != UNKNOWN)
		buffer_printf(
			text,
			"; that was a child process, and the command exited with code %" PRId64,
			result->exit_code);
}

static char *tell(const struct result *result, bool name_status)
{
	struct buffer text = { 0 };
	if (result->repeat == 0)
		buffer_add_text(&text, "in a warm-up, ");
	if (result->status == STATUS_CRASHED && result->crashes.count)
		add_crash(&text, result);
	else if (result->status == STATUS_OK)
		buffer_printf(&text, "%s finished in %s",
			      result->measure ? result->measure : "the run",
			      format_seconds(result->figures.wall_s).text);
	else if (!result->reason)
		buffer_add_text(&text, status_name(result->status));
	else if (name_status)
		buffer_printf(&text, "%s: %s", status_name(result->status), result->reason);
	else
		buffer_add_text(&text, result->reason);
	if (!text_ends_with(buffer_text(&text), "."))
		buffer_add_char(&text, '.');
	return buffer_take(&text);
}

char *sentence_outcome(const struct result *result)
{
	return tell(result, false);
}

char *sentence_with_status(const struct result *result)
{
	return tell(result, !reason_stands_alone[result->status]);
}

char *sentence_why_inexact(const struct result *result)
{
	const char *what = result->figures.requests == UNKNOWN ? "unknown"
			   : result->requests_lower_bound == 1 ? "a lower bound (≥)"
							       : "an estimate (~)";
	if (result->dropped_packets > 0)
		return xasprintf("the kernel dropped %s packets, so no network figure is exact.",
				 format_count(result->dropped_packets).text);
	if (result_info(result, REMARK_NO_ROOM))
		return xasprintf(
			"the request count is %s, because there was no room to save the TLS keys.",
			what);
	array_each(connection, &result->ledger.connections)
		if (connection->opaque_reason && !connection->internal &&
		    !text_equal(connection->protocol, "DNS"))
			return xasprintf(
				"the request count is %s, because a connection could not be read: %s.",
				what, connection->opaque_reason);
	return xasprintf(
		"the request count is %s, because some connections were not seen to their end.",
		what);
}

/*
 * Cases share a finding if the rule, the line, and the cause and remedy are the same. Those follow
 * the first sentence, which gives each case's own evidence. Amounts and their units may differ.
 */
char *finding_key(const struct finding *finding)
{
	const char *message = text_or_empty(finding->message), *rest = strstr(message, ". ");
	scoped_strlist struct strlist words = { 0 };
	struct buffer key = { 0 };
	bool follows_number = false;
	buffer_printf(&key, "%s %s", finding->rule, text_or_empty(finding->site));
	strlist_split(&words, rest ? rest : message, ' ');
	array_each(word, &words) {
		bool is_number = strpbrk(*word, "0123456789");
		if (!is_number && !follows_number)
			buffer_printf(&key, " %s", *word);
		follows_number = is_number;
	}
	return buffer_take(&key);
}
