#include "insight/diagnose.h"

#include "insight/rules/rule.h"

static const struct rule *const rules[] = {
	&rule_ignored_errors, &rule_serial,	   &rule_duplicate, &rule_amplification,
	&rule_tiny_reads,     &rule_no_keepalive,  &rule_redirects, &rule_retries,
	&rule_missing_probes, &rule_range_ignored, &rule_stall,	    &rule_memory,
	&rule_verdict,
};

bool rule_is_verdict(const char *rule)
{
	return text_ends_with(rule, "-bound");
}

/* A result that may be wrong outranks any loss of time, and the verdict sums up. */
static int rank(const struct finding *finding)
{
	return text_equal(finding->rule, rule_ignored_errors.name) ? 0
	       : rule_is_verdict(finding->rule)			   ? 2
								   : 1;
}

static int largest_first(const void *a, const void *b)
{
	const struct finding *left = a, *right = b;
	double left_s = fmax(left->seconds_lost, 0), right_s = fmax(right->seconds_lost, 0);
	if (rank(left) != rank(right))
		return rank(left) - rank(right);
	if (left_s != right_s)
		return left_s > right_s ? -1 : 1;
	if (left->bytes_wasted != right->bytes_wasted)
		return left->bytes_wasted > right->bytes_wasted ? -1 : 1;
	return strcmp(left->rule, right->rule);
}

static void apply(const struct rule *rule, const struct evidence *evidence, struct result *result)
{
	struct claim claim = { rule->name, .seconds_lost = NAN, .bytes_wasted = UNKNOWN };
	if (rule->needs_every_request && result->requests_lower_bound == 1)
		return;
	rule->check(evidence, &claim);
	if (!claim.message.length)
		return;
	if (result->requests_exact != 1)
		buffer_add_text(&claim.message,
				" (This rests on an estimate: some traffic could not be read.)");
	*array_push(&result->findings) =
		(struct finding){ claim.rule, result_keep(result, claim.message.data),
				  claim.seconds_lost, claim.bytes_wasted };
	buffer_free(&claim.message);
}

void diagnose_result(struct result *result)
{
	scoped_evidence struct evidence evidence = { 0 };
	if (!result->attribution || result->status == STATUS_SKIPPED ||
	    !(result->figures.wall_s > 0))
		return;
	evidence_gather(&evidence, result);
	for (size_t i = 0; i < ARRAY_LENGTH(rules); i++)
		apply(rules[i], &evidence, result);
	array_sort(&result->findings, largest_first);
}

int diagnose_batch(struct db *db, const struct selection *batch, struct error *err)
{
	if (db_begin(db, err) < 0)
		return -1;
	return db_end(db, rule_memory_check_batch(db, batch, err), err);
}
