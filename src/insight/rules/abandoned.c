/* Ranges that the client asks for and then drops, as when each seek starts a new stream. */
#include "insight/rules/rule.h"

#define LEAST_REQUESTS 8
#define LEAST_SHARE 0.1

/* HTTP/1 can stop a response only by closing its connection. */
static double reconnect_s(const struct evidence *evidence, const struct access *access)
{
	const struct ledger *ledger = &evidence->result->ledger;
	size_t index = (size_t)access->request->connection - 1;
	if (index >= ledger->connections.count || text_equal(access->request->protocol, "HTTP/2"))
		return 0;
	return connection_setup_s(evidence, &ledger->connections.items[index]);
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	double lost_s = 0, bytes = 0;
	int64_t open_ended = 0;
	if (!evidence->requests.count)
		return;
	/* Whatever is in flight when a run ends is dropped too, but nothing comes after it. */
	double last_start_s = evidence->requests.items[evidence->requests.count - 1].start_s;
	size_t replaced = 0;
	array_each(access, &evidence->requests) {
		double took_s = access->end_s - access->start_s;
		if (access->outcome != OUTCOME_ABANDONED || access->request->http_status != 206)
			continue;
		claim_cite(claim, access);
		replaced += access->end_s <= last_start_s;
		open_ended += text_ends_with(text_or_empty(access->request->range), "-");
		bytes += (double)access->bytes;
		if (took_s > 0)
			lost_s += access->share_s / took_s *
				  (took_s - access->wait_s + reconnect_s(evidence, access));
	}
	int64_t count = (int64_t)claim->cited.count;
	if (!is_common(evidence, (int64_t)replaced + 1, LEAST_REQUESTS, LEAST_SHARE))
		return;
	claim->seconds_lost = fmin(lost_s, evidence->wall_s);
	buffer_printf(
		&claim->message,
		"%s times the program asked for %s of a file such as %s, and hung up after about %s had come, which cost up to %s. The server sends data that nobody reads, and over HTTP/1 each time takes a new connection. Ask for just the bytes that are needed, with a range that has %s.",
		format_count(count).text, open_ended > count / 2 ? "all the rest" : "a range",
		short_name(claim_example(claim)).text, format_bytes(bytes / (double)count).text,
		format_seconds(claim->seconds_lost).text,
		open_ended > count / 2 ? "an end" : "an earlier end");
}

const struct rule rule_abandoned = { "abandoned", check, FINDING_WASTE };
