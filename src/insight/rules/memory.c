/* A peak of memory that neither the data nor the same work done another way explains. */
#include "db/store.h"
#include "insight/rules/rule.h"
#include "insight/summary.h"
#include "record/params.h"

#define NAME "memory"
#define RUNTIME_BYTES 256e6 /* An interpreter and its libraries. */
#define DATA_COPIES 4
#define LEAST_RATIO 3 /* To the case's leanest parameters. */
#define LEAST_EXCESS_BYTES 200e6
#define RESULT_COPIES 2
#define ADVICE "Look for copies, an unbounded cache or queue, or too many workers."

static void check(const struct evidence *evidence, struct claim *claim)
{
	const struct result *result = evidence->result;
	double peak_bytes = (double)result->peak_rss_bytes, fetched_bytes = 0;
	double useful_bytes = result_metric(result, "useful_bytes");
	bool told = useful_bytes >= 0;
	/* The peak is the whole run's, so any phase may have fetched what it holds. */
	array_each(request, &result->ledger.requests)
		fetched_bytes += fmax((double)request->body_bytes, 0);
	array_each(file, &result->ledger.files)
		fetched_bytes += file->is_code ? 0 : fmax((double)file->bytes_read, 0);
	double data_bytes =
		told ? useful_bytes + (double)evidence->requests.peak_bytes : fetched_bytes;
	if (!evidence->requests.count || peak_bytes <= RUNTIME_BYTES + DATA_COPIES * data_bytes)
		return;
	claim->bytes_wasted = (int64_t)(peak_bytes - data_bytes);
	buffer_printf(&claim->message,
		      "Memory peaked at %s, with at most %s in flight and %s %s. " ADVICE,
		      format_bytes(peak_bytes).text,
		      format_bytes((double)evidence->requests.peak_bytes).text,
		      format_bytes(told ? useful_bytes : fetched_bytes).text,
		      told ? "wanted" : "fetched in all");
}

/* The entry for groups that do the same work: one case, on one machine, wanting as many bytes. */
static struct map_entry *rivals_of(struct map *leanest, const struct group *group)
{
	uint64_t key[] = {
		(uintptr_t)group->suite, (uintptr_t)group->case_name, (uintptr_t)group->machine,
		(uint64_t)fmin(fmax(group_median(group, FIGURE_USEFUL_BYTES), 0), 0x1p62)
	};
	return map_put(leanest, key, sizeof key);
}

static int add_once(struct db *db, int64_t run_id, const struct finding *finding, struct error *err)
{
	scoped_result struct result result = { 0 };
	if (db_load_result(db, run_id, WITHOUT_LEDGER, &result, err) < 0)
		return -1;
	if (!result.attribution || result_has_finding(&result, NAME))
		return 0;
	return db_add_finding(db, run_id, finding, err);
}

static int check_group(struct db *db, const struct group *group, const struct group *lean,
		       struct error *err)
{
	double lean_bytes = group_median(lean, FIGURE_MEMORY);
	double useful_bytes = fmax(group_median(group, FIGURE_USEFUL_BYTES), 0);
	double limit_bytes = fmax(LEAST_RATIO * lean_bytes,
				  lean_bytes + LEAST_EXCESS_BYTES + RESULT_COPIES * useful_bytes);
	array_each(sample, &group->samples) {
		double peak_bytes = sample_value(sample, FIGURE_MEMORY);
		if (!sample->counts || !(peak_bytes > limit_bytes))
			continue;
		scoped_free char *label = params_label(lean->params);
		scoped_free char *message = xasprintf(
			"Memory peaked at %s, %s× the %s of the same case with %s. " ADVICE,
			format_bytes(peak_bytes).text, format_number(peak_bytes / lean_bytes).text,
			format_bytes(lean_bytes).text, label);
		struct finding finding = { NAME, message, NAN, (int64_t)(peak_bytes - lean_bytes) };
		if (add_once(db, sample->run_id, &finding, err) < 0)
			return -1;
	}
	return 0;
}

static int check_batch(struct db *db, const struct selection *batch, struct error *err)
{
	scoped_summary struct summary summary = { 0 };
	scoped_map struct map leanest = { 0 };
	if (summary_load(&summary, db, batch, err) < 0)
		return -1;
	array_each(group, &summary.groups) {
		struct map_entry *entry = rivals_of(&leanest, group);
		double peak_bytes = group_median(group, FIGURE_MEMORY);
		if (group->counted && peak_bytes > 0 &&
		    (!entry->value || peak_bytes < group_median(entry->value, FIGURE_MEMORY)))
			entry->value = group;
	}
	array_each(group, &summary.groups) {
		const struct group *lean = rivals_of(&leanest, group)->value;
		if (lean && lean != group && check_group(db, group, lean, err) < 0)
			return -1;
	}
	return 0;
}

const struct rule rule_memory = { NAME, check, FINDING_WASTE, .check_batch = check_batch };
