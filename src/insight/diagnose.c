#include "insight/diagnose.h"

#include <inttypes.h>

#include <sys/param.h>

#include "insight/rules/verdict.h"

#define LEAST_UNCHECKED_BYTES 1000000 /* Less than this is quick to read, needed or not. */

extern const struct rule rule_abandoned, rule_amplification, rule_duplicate, rule_expect_wait,
	rule_failed_connect, rule_ignored_errors, rule_listing, rule_memory, rule_missing_probes,
	rule_no_keepalive, rule_range_ignored, rule_redirects, rule_retries, rule_rewrite,
	rule_serial, rule_stall, rule_tiny_reads, rule_wrong_range;

/* A rule skips the requests that an earlier one explains, so the particular precede the general. */
static const struct rule *const rules[] = {
	&rule_wrong_range,
	&rule_ignored_errors,
	&rule_failed_connect,
	&rule_range_ignored,
	&rule_retries,
	&rule_rewrite,
	&rule_expect_wait,
	&rule_abandoned,
	&rule_missing_probes,
	&rule_listing,
	&rule_redirects,
	&rule_amplification,
	&rule_duplicate,
	&rule_tiny_reads,
	&rule_no_keepalive,
	&rule_serial,
	&rule_stall,
	&rule_memory,
	/* The verdicts, which verdict_choose chooses among. */
	&rule_cpu_bound,
	&rule_gil_bound,
	&rule_core_starved,
	&rule_disk_bound,
	&rule_latency_bound,
	&rule_link_bound,
	&rule_one_stream,
	&rule_slow_consumer,
	&rule_no_bottleneck,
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
	if (result_is_mostly_startup(result)) /* Only the verdict says that. */
		return false;
	if (rule_of(finding) == &rule_no_bottleneck)
		return result->findings.count > 1;
	array_each(other, &result->findings)
		if (rule_of(other)->implies == rule_of(finding))
			return true;
	return false;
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
		return result->requests_exact == 0 ? "some traffic could not be read" : NULL;
	if (result->files_exact == 0)
		return "some file accesses could not be seen";
	return evidence->files.rows_stopped ? "the later reads are known only by their totals"
					    : NULL;
}

/* Without a rule, it adds the verdict. */
static void apply(const struct rule *rule, enum access_source source, struct evidence *evidence,
		  struct result *result)
{
	struct claim claim = { .seconds_lost = NAN,
			       .bytes_wasted = UNKNOWN,
			       .explains = rule && rule->explains };
	if (rule)
		(source == SOURCE_FILE ? rule->check_files : rule->check)(evidence, &claim);
	else
		rule = verdict_choose(evidence, &claim);
	if (rule && claim.message.length) {
		const char *doubt = rule->ignores_requests ? NULL : doubt_about(evidence, source);
		if (doubt)
			buffer_printf(&claim.message, " (This is based on an estimate: %s.)",
				      doubt);
		*array_push(&result->findings) = (struct finding){
			.rule = rule->name,
			.message = result_keep(result, claim.message.data),
			.seconds_lost = claim.seconds_lost,
			.bytes_wasted = claim.bytes_wasted,
			.site = result_keep(result, claim_site(&claim)),
		};
		array_each(cited, &claim.cited)
			if (claim.explains && source == SOURCE_HTTP)
				evidence->explained[*cited - evidence->requests.items] = true;
	}
	buffer_free(&claim.message);
	array_free(&claim.cited);
}

/* A replay's waste is that of the run it repeats, which has the advice for its own reader. */
static bool concerns(const struct rule *rule, const struct result *result)
{
	return rule->kind != FINDING_WASTE || rule == &rule_failed_connect ||
	       !result_is_replay(result);
}

void diagnose_result(struct result *result)
{
	scoped_evidence struct evidence evidence = { 0 };
	if (result->status == STATUS_SKIPPED || !(result->figures.wall_s > 0))
		return;
	evidence_gather(&evidence, result);
	evidence_map_reads(&evidence);
	for (size_t i = 0; i < ARRAY_LENGTH(rules); i++) {
		if (!concerns(rules[i], result))
			continue;
		if (rules[i]->check &&
		    (!rules[i]->needs_every_request || result->requests_lower_bound != 1))
			apply(rules[i], SOURCE_HTTP, &evidence, result);
		if (rules[i]->check_files)
			apply(rules[i], SOURCE_FILE, &evidence, result);
	}
	apply(NULL, SOURCE_HTTP, &evidence, result);
	array_sort(&result->findings, by_weight_and_rule);
}

char *diagnosis_unchecked(const struct result *result)
{
	struct buffer text = { 0 };
	const struct figures *figures = &result->figures;
	if (result->status == STATUS_SKIPPED)
		return NULL;
	if (!result->attribution)
		return xstrdup(
			"Requests and file reads were not recorded, so they were not checked. To check them, use 'netbench track'.");
	if (result->requests_lower_bound == 1)
		buffer_add_text(
			&text,
			" Requests inside encrypted HTTP/2 were not checked. To check them, make the program write its TLS keys to the file that SSLKEYLOGFILE names.");
	else if (result->requests_exact == 0)
		buffer_add_text(
			&text,
			" Requests that could not be read were not checked for errors or repeats. If they are encrypted, make the program write its TLS keys to the file that SSLKEYLOGFILE names.");
	if (isnan(result_metric(result, "useful_bytes")) && !result_is_replay(result) &&
	    MAX(figures->body_bytes_down, figures->file_bytes_read) >= LEAST_UNCHECKED_BYTES)
		buffer_printf(
			&text,
			" netbench did not check whether more was read than needed. For HDF5 and Zarr, 'netbench map %" PRId64
			"' shows that. To have each run checked, mark the size of the data that you select, before any sum or mean: netbench.metric(\"useful_bytes\", selected.nbytes).",
			result->run_id);
	char *sentences = text.length ? xstrdup(text.data + 1) : NULL;
	buffer_free(&text);
	return sentences;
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
