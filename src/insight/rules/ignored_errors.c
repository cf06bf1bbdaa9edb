/* Requests that failed and were never made good, in a run that went on as if they had worked. */
#include <inttypes.h>

#include "insight/losses.h"
#include "insight/rules/rule.h"

static void describe_failure(const struct access *access, struct buffer *message)
{
	buffer_printf(message, "%s %s, ", access_verb(access), short_name(access).text);
	if (access->request->http_status >= 400)
		buffer_printf(message, "got status %" PRId64 ". ", access->request->http_status);
	else if (access->outcome == OUTCOME_UNANSWERED)
		buffer_add_text(message, "got no response. ");
	else
		buffer_printf(message, "%s after %s. ",
			      access->outcome == OUTCOME_ABANDONED ? "timed out" : "was cut short",
			      format_bytes((double)access->bytes).text);
}

/* A server that goes away leaves no requests behind, only attempts to connect. */
static void check_lost_server(const struct evidence *evidence, struct claim *claim)
{
	const struct ledger *ledger = &evidence->result->ledger;
	scoped_map struct map last_asked = { 0 }; /* By peer. */
	const char *peer = NULL;
	int64_t count = 0;
	array_each(connection, &ledger->connections)
		count += connection->failure != NULL;
	if (!count)
		return;
	array_each(request, &ledger->requests) {
		size_t index = (size_t)request->connection - 1;
		if (index < ledger->connections.count &&
		    (peer = ledger->connections.items[index].peer))
			map_put(&last_asked, peer, strlen(peer))->value = request;
	}
	count = 0;
	array_each(connection, &ledger->connections) {
		if (!text_equal(connection->failure, FAILURE_REFUSED) || !connection->peer ||
		    connection->internal)
			continue;
		const struct request *last =
			map_get(&last_asked, connection->peer, strlen(connection->peer));
		if (last && last->start_s < connection->start_s) {
			peer = connection->peer;
			count++;
		}
	}
	if (count)
		buffer_printf(
			&claim->message,
			"The result may be wrong: %s stopped accepting connections part-way through, and the program exited 0 without reaching it again (%s attempt%s). Some readers silently use the fill value for chunks that they cannot fetch. Check the data, or run it again.",
			peer, format_count(count).text, plural(count));
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	scoped_losses struct losses losses = { 0 };
	int64_t writes = 0;
	if (evidence->result->exit_code != 0)
		return;
	losses_gather(&losses, evidence, false);
	array_each(each, &losses) {
		claim_cite(claim, *each);
		writes += (*each)->kind == ACCESS_WRITE;
	}
	int64_t count = (int64_t)claim->cited.count;
	if (!count) {
		check_lost_server(evidence, claim);
		return;
	}
	buffer_printf(
		&claim->message,
		"The result may be wrong: %s request%s failed and never succeeded, yet the program exited 0. %s, ",
		format_count(count).text, plural(count), count > 1 ? "The first" : "That request");
	describe_failure(claim->cited.items[0], &claim->message);
	if (writes)
		buffer_printf(&claim->message, "%s write%s may not have been stored. ",
			      format_count(writes).text, plural(writes));
	if (writes < count)
		buffer_add_text(
			&claim->message,
			"Some readers silently use the fill value for chunks that they cannot fetch. ");
	buffer_add_text(&claim->message,
			"Check the data, and make the program retry or stop when a request fails.");
}

const struct rule rule_ignored_errors = { "ignored-errors", check, FINDING_SUSPECT_RESULT };
