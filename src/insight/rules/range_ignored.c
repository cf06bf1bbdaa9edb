/* A server that answers a Range with the whole object. */
#include "insight/rules/rule.h"

static void check(const struct evidence *evidence, struct claim *claim)
{
	const struct call *first = NULL;
	int64_t count = 0, wasted_bytes = 0;
	double lost_s = 0;
	array_each(call, &evidence->calls) {
		int64_t asked_bytes = call_ignored_range_bytes(call);
		if (asked_bytes == UNKNOWN)
			continue;
		first = first ? first : call;
		count++;
		if (call->bytes <= asked_bytes)
			continue;
		double duration_s = call->end_s - call->start_s;
		double surplus = (double)(call->bytes - asked_bytes) / (double)call->bytes;
		wasted_bytes += call->bytes - asked_bytes;
		if (duration_s > 0)
			lost_s += call->share_s * (1 - call->wait_s / duration_s) * surplus;
	}
	if (!first)
		return;
	claim->seconds_lost = lost_s;
	claim->bytes_wasted = wasted_bytes;
	buffer_printf(
		&claim->message,
		"%s request%s for a range got the whole object, the first for %s; %s too much came, and about %s was lost. Serve the data from somewhere that honours Range: some readers take the wrong bytes.",
		format_count(count).text, plural(count), call_path(first).text,
		format_bytes((double)wasted_bytes).text, format_seconds(lost_s).text);
}

const struct rule rule_range_ignored = { "range-ignored", check, FINDING_WASTE };
