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
	claim->bytes_wasted = wasted_bytes;
	buffer_printf(
		&claim->message,
		"The server ignored the range of %s request%s, the first for %s, and sent the file from its start",
		format_count(count).text, plural(count), short_name(first).text);
	claim_cost(claim, lost_s);
	buffer_add_text(&claim->message, "Some readers then fail, and some use the wrong bytes. ");
	remedy_add(&claim->message, evidence, NEED_LOCAL_COPY, first->name, NO_VALUES);
}

const struct rule rule_range_ignored = { "range-ignored", check, FINDING_WASTE, .explains = true };
