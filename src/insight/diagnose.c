#include "insight/diagnose.h"

#include "insight/rules/rule.h"

extern const struct rule rule_amplification, rule_duplicate, rule_ignored_errors, rule_memory,
	rule_missing_probes, rule_no_keepalive, rule_range_ignored, rule_redirects, rule_retries,
	rule_serial, rule_stall, rule_tiny_reads;

static const struct rule *const rules[] = {
	&rule_ignored_errors, &rule_serial,	   &rule_duplicate,	&rule_amplification,
	&rule_tiny_reads,     &rule_no_keepalive,  &rule_redirects,	&rule_retries,
	&rule_missing_probes, &rule_range_ignored, &rule_stall,		&rule_memory,
	&rule_cpu_bound,      &rule_link_bound,	   &rule_latency_bound,
};

static const struct rule *rule_of(const struct finding *finding)
{
	static const struct rule unknown = { .kind = FINDING_WASTE };
	for (size_t i = 0; i < ARRAY_LENGTH(rules); i++)
		if (text_equal(finding->rule, rules[i]->name))
			return rules[i];
	return &unknown;
}

enum finding_kind finding_kind(const struct finding *finding)
{
	return rule_of(finding)->kind;
}

bool finding_is_implied(const struct finding *finding, const struct result *result)
{
	array_each(other, &result->findings)
		if (rule_of(other)->implies == rule_of(finding))
			return true;
	return false;
}

bool finding_is_faint(const struct finding *finding, const struct result *result)
{
	const struct rule *rule = rule_of(finding);
	return rule->is_faint && rule->is_faint(result);
}

char *finding_text(const struct finding *finding)
{
	return xasprintf("[%s] %s", finding->rule, text_or_empty(finding->message));
}

int findings_by_weight(const void *a, const void *b)
{
	const struct finding *left = a, *right = b;
	double left_s = fmax(left->seconds_lost, 0), right_s = fmax(right->seconds_lost, 0);
	if (finding_kind(left) != finding_kind(right))
		return finding_kind(left) < finding_kind(right) ? -1 : 1;
	if (left_s != right_s)
		return left_s > right_s ? -1 : 1;
	return (left->bytes_wasted < right->bytes_wasted) -
	       (left->bytes_wasted > right->bytes_wasted);
}

static int by_weight_and_rule(const void *a, const void *b)
{
	const struct finding *left = a, *right = b;
	int order = findings_by_weight(left, right);
	return order ? order : strcmp(left->rule, right->rule);
}

/* NULL if the evidence from that source is whole. */
static const char *doubt_about(const struct evidence *evidence, enum access_source source)
{
	const struct result *result = evidence->result;
	if (source == SOURCE_HTTP)
		return result->requests_exact != 1 ? "some traffic could not be read" : NULL;
	if (result->files_exact == 0)
		return "some file accesses could not be seen";
	return evidence->files.rows_stopped ? "the later reads are known only by their totals"
					    : NULL;
}

static void apply(const struct rule *rule, enum access_source source,
		  const struct evidence *evidence, struct result *result)
{
	struct claim claim = { .seconds_lost = NAN, .bytes_wasted = UNKNOWN };
	(source == SOURCE_FILE ? rule->check_files : rule->check)(evidence, &claim);
	if (claim.message.length) {
		const char *doubt = doubt_about(evidence, source);
		if (doubt)
			buffer_printf(&claim.message, " (This rests on an estimate: %s.)", doubt);
		*array_push(&result->findings) = (struct finding){
			.rule = rule->name,
			.message = result_keep(result, claim.message.data),
			.seconds_lost = claim.seconds_lost,
			.bytes_wasted = claim.bytes_wasted,
			.site = result_keep(result, claim_site(&claim)),
		};
	}
	buffer_free(&claim.message);
	map_free(&claim.sites);
}

void diagnose_result(struct result *result)
{
	scoped_evidence struct evidence evidence = { 0 };
	if (!result->attribution || result->status == STATUS_SKIPPED ||
	    !(result->figures.wall_s > 0))
		return;
	evidence_gather(&evidence, result);
	evidence_map_reads(&evidence);
	for (size_t i = 0; i < ARRAY_LENGTH(rules); i++) {
		if (!rules[i]->needs_every_request || result->requests_lower_bound != 1)
			apply(rules[i], SOURCE_HTTP, &evidence, result);
		if (rules[i]->check_files)
			apply(rules[i], SOURCE_FILE, &evidence, result);
	}
	array_sort(&result->findings, by_weight_and_rule);
}

int diagnose_batch(struct db *db, const struct selection *batch, struct error *err)
{
	if (db_begin(db, err) < 0)
		return -1;
	int outcome = 0;
	for (size_t i = 0; outcome == 0 && i < ARRAY_LENGTH(rules); i++)
		if (rules[i]->check_batch)
			outcome = rules[i]->check_batch(db, batch, err);
	return db_end(db, outcome, err);
}
