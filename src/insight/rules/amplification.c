/* Far more bytes fetched than the case says it wanted. */
#include "insight/rules/rule.h"

#define LEAST_RATIO 3
#define LEAST_WASTED_BYTES 262144
#define READ_AHEAD_BYTES 1048576

/* Read-ahead shows as large ranges of one file, where chunks would be objects of their own. */
static bool is_read_ahead(const struct evidence *evidence)
{
	uint64_t object = 0;
	int64_t bytes = 0;
	array_each(call, &evidence->calls) {
		if (!call->request->range || call->bytes < READ_AHEAD_BYTES)
			continue;
		object = bytes ? object : call->object;
		bytes += call->object == object ? call->bytes : 0;
	}
	return bytes > evidence->bytes / 4 * 3;
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	double useful_bytes = result_metric(evidence->result, "useful_bytes");
	double bytes = (double)evidence->bytes, wasted_bytes = bytes - useful_bytes;
	if (!(useful_bytes > 0) || bytes < LEAST_RATIO * useful_bytes ||
	    wasted_bytes < LEAST_WASTED_BYTES)
		return;
	claim->bytes_wasted = (int64_t)wasted_bytes;
	claim->seconds_lost = evidence->receiving_s * wasted_bytes / bytes;
	buffer_printf(
		&claim->message, "%s was fetched for %s wanted, %s× as much; about %s lost. %s",
		format_bytes(bytes).text, format_bytes(useful_bytes).text,
		format_number(bytes / useful_bytes).text, format_seconds(claim->seconds_lost).text,
		is_read_ahead(evidence)
			? "Most came in large ranges of one file: lower the block size or read-ahead."
			: "Store the data in chunks that are smaller, or shaped like this selection.");
}

const struct rule rule_amplification = { "amplification", check, FINDING_WASTE };
