/* The part of `netbench show RUN_ID` that lists requests: the failed ones, and the last. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "record/access.h"
#include "report/run_detail.h"
#include "report/run_files.h"
#include "report/table.h"
#include "report/waterfall.h"

#define LAST_REQUESTS 4
#define MOST_TROUBLED 6

/* Beside the range that was asked for stands what came, if that was something else. */
static void add_range(struct table *table, const struct access *access)
{
	const struct request *request = access->request;
	if (access->outcome != OUTCOME_WRONG)
		table_cell(table, TONE_PLAIN, "%s", text_or_empty(request->range));
	else
		table_cell(table, TONE_WARN, "%s, got %s", request->range,
			   request->http_status != 206 ? "a web page"
			   : access_is_encoded(access) ? request->content_encoding
						       : request->content_range);
}

static void add_body(struct table *table, const struct access *access)
{
	const struct request *request = access->request;
	struct amount came = format_bytes((double)request->body_bytes);
	if (access->kind == ACCESS_WRITE && request->body_bytes_up > 0)
		table_cell(table, TONE_PLAIN, "%s sent", format_bytes((double)access->bytes).text);
	else if (!request->complete && request->content_length > request->body_bytes)
		table_cell(table, TONE_PLAIN, "%s of %s", came.text,
			   format_bytes((double)request->content_length).text);
	else
		table_cell(table, TONE_PLAIN, "%s%s", request->exact ? "" : "~", came.text);
}

static void add_request(struct table *table, const struct result *result,
			const struct access *access, size_t seq)
{
	const struct request *request = access->request;
	const char *url = request->url ? request->url : "(encrypted)";
	if (result->origin_url && text_starts_with(url, result->origin_url))
		url += strlen(result->origin_url);
	table_cell(table, TONE_DIM, "%zu", seq);
	table_cell(table, TONE_PLAIN, "%s", format_seconds(request->start_s).text);
	table_cell(table, TONE_PLAIN, "%s%s%s", text_or_empty(request->method),
		   request->method ? " " : "", url);
	add_range(table, access);
	bool odd = access->failed || access_ignored_range_bytes(access) != UNKNOWN;
	table_cell(table, odd ? TONE_WARN : TONE_PLAIN, "%s",
		   format_count(request->http_status).text);
	add_body(table, access);
	if (!access_is_unfinished(access) && access->outcome != OUTCOME_ABANDONED)
		table_cell(table, TONE_PLAIN, "%s",
			   format_seconds(access->end_s - access->start_s).text);
	else if (access->outcome == OUTCOME_CUT_SHORT && result->status == STATUS_TIMEOUT &&
		 !request->ended_by)
		table_cell(table, TONE_WARN, "not done at the time-out");
	else
		table_cell(table, access_is_unfinished(access) ? TONE_BAD : TONE_DIM, "%s",
			   outcome_name(access->outcome));
}

static void print_list(const struct result *result, bool whole)
{
	size_t count = result->ledger.requests.count, unanswered = 0, troubled = 0, listed = 0;
	bool any_wrong = false;
	scoped_table struct table table = { .indent = 2 };
	table_column(&table, "#", ALIGN_RIGHT);
	table_column(&table, "sent", ALIGN_RIGHT);
	table_column(&table, "request", ALIGN_LEFT)->least_width = whole ? 0 : 24;
	table_column(&table, "range", ALIGN_LEFT)->least_width = whole ? 0 : 24;
	size_t range_column = table.columns.count - 1;
	table_column(&table, "status", ALIGN_RIGHT);
	table_column(&table, "body", ALIGN_RIGHT);
	table_column(&table, "took", ALIGN_RIGHT);
	struct access_cursor cursor = { result, SOURCE_HTTP };
	for (struct access access; access_next(&cursor, &access);) {
		bool trouble = access_is_unfinished(&access) ||
			       (access.failed && !access_found_nothing(&access));
		unanswered += access_is_unfinished(&access);
		troubled += trouble;
		any_wrong |= access.outcome == OUTCOME_WRONG;
		if (whole || count - cursor.requests < LAST_REQUESTS ||
		    (trouble && troubled <= MOST_TROUBLED)) {
			add_request(&table, result, &access, cursor.requests);
			listed++;
		}
	}
	table.columns.items[range_column].spare = !whole && !any_wrong;
	const char *which = listed == count	     ? "Requests"
			    : listed > LAST_REQUESTS ? "Failed requests and last requests"
						     : "Last requests";
	if (unanswered)
		print_heading("%s; %s of %s left unanswered or cut short", which,
			      format_count((int64_t)unanswered).text,
			      format_count((int64_t)count).text);
	else
		print_heading("%s", which);
	table_print(&table);
}

void run_detail_print_requests(const struct result *result, bool whole)
{
	/* A crash or a hang needs the screen for its stacks. */
	if (whole || (!result->crashes.count && result->status != STATUS_TIMEOUT))
		waterfall_print(result);
	if (result->ledger.requests.count)
		print_list(result, whole);
	run_files_print(result, whole);
}
