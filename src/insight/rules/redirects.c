/* Round trips spent on being told to ask elsewhere. */
#include "insight/rules/rule.h"

#define LEAST_REQUESTS 4
#define LEAST_SHARE 0.1

static void check(const struct evidence *evidence, struct claim *claim)
{
	const struct access *first = NULL;
	int64_t count = 0;
	double lost_s = 0;
	array_each(access, &evidence->requests)
		if (access->outcome == OUTCOME_REDIRECTED) {
			first = first ? first : access;
			count++;
			claim_cite(claim, access);
			lost_s += access->share_s;
		}
	if (!first || !is_common(evidence, count, LEAST_REQUESTS, LEAST_SHARE))
		return;
	claim->seconds_lost = lost_s;
	buffer_printf(
		&claim->message,
		"%s of %s requests were redirected, the first for %s; about %s lost. Follow the redirect once, and read from where it leads.",
		format_count(count).text, format_requests(evidence).text, short_name(first).text,
		format_seconds(lost_s).text);
}

const struct rule rule_redirects = { "redirects", check, FINDING_WASTE };
