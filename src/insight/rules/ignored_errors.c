/* Data that the server refused, in a run that went on as if it had come. */
#include <inttypes.h>

#include "insight/rules/rule.h"

static bool was_ignored(const struct access *access)
{
	if ((access->kind != ACCESS_READ && access->kind != ACCESS_LISTING) ||
	    !isnan(access->retry_s) || access_found_nothing(access))
		return false;
	return access->outcome == OUTCOME_SERVER_ERROR || access->outcome == OUTCOME_THROTTLED ||
	       access->outcome == OUTCOME_DENIED;
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	const struct access *first = NULL;
	int64_t count = 0;
	if (evidence->result->exit_code != 0)
		return;
	array_each(access, &evidence->requests)
		if (was_ignored(access)) {
			first = first ? first : access;
			count++;
			claim_cite(claim, access);
		}
	if (first)
		buffer_printf(
			&claim->message,
			"%s request%s failed and never got through (the first: %" PRId64
			" for %s), yet the run exited 0. Some readers silently fill in such chunks, so the result may be wrong. Give the case a checksum.",
			format_count(count).text, plural(count), first->request->http_status,
			short_name(first).text);
}

const struct rule rule_ignored_errors = { "ignored-errors", check, FINDING_SUSPECT_RESULT };
