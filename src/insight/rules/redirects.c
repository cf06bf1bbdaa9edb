/* Round trips spent on being told to ask elsewhere. */
#include "insight/rules/rule.h"

#define LEAST_REQUESTS 4
#define LEAST_SHARE 0.1

static void check(const struct evidence *evidence, struct claim *claim)
{
	scoped_map struct map misled = { 0 }; /* Objects for which a web page came. */
	double lost_s = 0;
	array_each(access, &evidence->requests)
		if (access->outcome == OUTCOME_WRONG)
			map_put(&misled, &access->object, sizeof access->object)->value = access;
	array_each(access, &evidence->requests)
		if (access->outcome == OUTCOME_REDIRECTED &&
		    !map_get(&misled, &access->object, sizeof access->object)) {
			claim_cite(claim, access);
			lost_s += access->share_s;
		}
	int64_t count = (int64_t)claim->cited.count;
	if (!is_common(evidence, count, LEAST_REQUESTS, LEAST_SHARE))
		return;
	const struct access *example = claim_example(claim);
	buffer_printf(&claim->message, "%s of %s requests, such as for %s, were only redirected",
		      format_count(count).text, format_requests(evidence).text,
		      short_name(example).text);
	claim_cost(claim, lost_s);
	buffer_add_text(
		&claim->message,
		"Give the reader the address that they lead to, which 'curl -sI URL' shows as Location. If that address is signed, get a new one before it expires.");
}

const struct rule rule_redirects = { "redirects", check, FINDING_WASTE, .explains = true };
