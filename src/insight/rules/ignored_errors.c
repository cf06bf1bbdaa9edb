/* Data that the server refused, in a run that went on as if it had come. */
#include <inttypes.h>

#include "insight/rules/rule.h"

static bool was_ignored(const struct call *call)
{
	int64_t status = call->request->http_status;
	if (!call_is(call, "GET") || !isnan(call->retry_s))
		return false;
	return status >= 500 || status == 429 || (status == 403 && !call_is_probe(call));
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	const struct call *first = NULL;
	int64_t count = 0;
	if (evidence->result->exit_code != 0)
		return;
	array_each(call, &evidence->calls)
		if (was_ignored(call)) {
			first = first ? first : call;
			count++;
		}
	if (first)
		buffer_printf(
			&claim->message,
			"%s request%s failed and never got through (the first: %" PRId64
			" for %s), yet the run exited 0. Some readers silently fill in such chunks, so the result may be wrong. Give the case a checksum.",
			format_count(count).text, plural(count), first->request->http_status,
			call_path(first).text);
}

const struct rule rule_ignored_errors = { "ignored-errors", check, FINDING_SUSPECT_RESULT };
