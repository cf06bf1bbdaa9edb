/* Uploads whose bodies are held back until the server says "100 Continue". */
#include "insight/rules/rule.h"

#define LEAST_WAIT_S 0.005

static void check(const struct evidence *evidence, struct claim *claim)
{
	double waited_s = 0, lost_s = 0;
	array_each(access, &evidence->requests) {
		double wait_s = access->request->continue_wait_s;
		if (!(wait_s >= LEAST_WAIT_S) || access->request->body_bytes_up <= 0 ||
		    evidence_explains(evidence, access))
			continue;
		claim_cite(claim, access);
		waited_s += wait_s;
		lost_s += access->share_s * wait_s / fmax(access->end_s - access->start_s, wait_s);
	}
	int64_t count = (int64_t)claim->cited.count;
	if (!is_notable_loss(evidence, lost_s))
		return;
	buffer_printf(
		&claim->message,
		"%s upload%s waited %s%s for the server's \"100 Continue\" before sending any data",
		format_count(count).text, plural(count),
		format_seconds(waited_s / (double)count).text, count > 1 ? " each" : "");
	claim_cost(claim, lost_s);
	remedy_add(&claim->message, evidence, NEED_NO_EXPECT, NULL, NO_VALUES);
}

const struct rule rule_expect_wait = { "expect-wait", check, FINDING_WASTE, .explains = true,
				       .implies = &rule_latency_bound };
