/* A server that answers a Range with the whole object. */
#include "insight/rules/rule.h"

static void check(const struct evidence *evidence, struct claim *claim)
{
	const struct access *first = NULL;
	int64_t count = 0, wasted_bytes = 0;
	double lost_s = 0;
	array_each(access, &evidence->requests) {
		int64_t asked_bytes = access_ignored_range_bytes(access);
		if (asked_bytes == UNKNOWN)
			continue;
		first = first ? first : access;
		count++;
		claim_cite(claim, access);
		if (access->bytes <= asked_bytes)
			continue;
		double duration_s = access->end_s - access->start_s;
		double surplus = (double)(access->bytes - asked_bytes) / (double)access->bytes;
		wasted_bytes += access->bytes - asked_bytes;
		if (duration_s > 0)
			lost_s += access->share_s * (1 - access->wait_s / duration_s) * surplus;
	}
	if (!first)
		return;
	claim->seconds_lost = lost_s;
	claim->bytes_wasted = wasted_bytes;
	buffer_printf(
		&claim->message,
		"%s request%s for a range got the whole object, the first for %s; %s too much came, and about %s was lost. Serve the data from somewhere that honours Range: some readers take the wrong bytes.",
		format_count(count).text, plural(count), short_name(first).text,
		format_bytes((double)wasted_bytes).text, format_seconds(lost_s).text);
}

const struct rule rule_range_ignored = { "range-ignored", check, FINDING_WASTE };
