/* A peak of memory that neither the data nor the same work done another way explains. */
#include "db/store.h"
#include "insight/rules/rule.h"
#include "insight/summary.h"
#include "record/params.h"
#include "record/parts.h"
#include "record/profile_rows.h"

#define NAME "memory"
/* Worth a word even where the size of the data is not known. */
#define LEAST_UNJUDGED_BYTES 500e6
#define LEAST_GROWTH_SHARE 0.2 /* Of the peak, for a line to be named. */
#define DATA_COPIES 4
#define LEAST_RATIO 3 /* To the case's leanest parameters. */
#define LEAST_EXCESS_BYTES 200e6
#define RESULT_COPIES 2
#define ADVICE "for copies, an unbounded cache or queue, or too many workers."

/* What the peak may rightly be made of; NAN if that cannot be told. Any phase may have read it. */
static double find_data_bytes(const struct evidence *evidence)
{
	const struct result *result = evidence->result;
	double useful_bytes = result_metric(result, "useful_bytes"), bytes = 0;
	if (useful_bytes >= 0)
		return useful_bytes + (double)evidence->requests.peak_bytes;
	array_each(request, &result->ledger.requests)
		bytes += fmax((double)request->body_bytes, 0) +
			 fmax((double)request->body_bytes_up, 0);
	array_each(file, &result->ledger.files)
		if (!file->is_code)
			bytes += file->mapped ? NAN
					      : fmax((double)file->distinct_bytes_read, 0) +
							fmax((double)file->bytes_written, 0);
	return result->attribution ? bytes : NAN;
}

static void name_the_line(const struct result *result, double peak_bytes, struct claim *claim)
{
	const struct profile_row *growth = result_largest_growth(result);
	if (!result->attribution)
		buffer_add_text(&claim->message,
				"'netbench track' names the lines at which it grew. ");
	if (!growth || (double)growth->bytes < LEAST_GROWTH_SHARE * peak_bytes)
		return;
	scoped_free char *place = site_place(growth->name);
	const char *function = growth->name + strlen(place);
	claim->site = growth->name;
	buffer_printf(&claim->message, "It grew by %s at %s%s%s. ",
		      format_bytes((double)growth->bytes).text, place, *function ? ", in" : "",
		      function);
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	const struct result *result = evidence->result;
	double peak_bytes = result_figure(result, FIGURE_MEMORY);
	double data_bytes = find_data_bytes(evidence);
	double useful_bytes = result_metric(result, "useful_bytes");
	double excess_bytes = peak_bytes - fmax(RUNTIME_BYTES, (double)result->runtime_bytes);
	bool ran_out = result->status == STATUS_OOM;
	if (!(excess_bytes >
	      (isnan(data_bytes) ? LEAST_UNJUDGED_BYTES : DATA_COPIES * data_bytes)) &&
	    !(ran_out && peak_bytes > 0))
		return;
	buffer_printf(&claim->message,
		      ran_out ? "The run ran out of memory at %s" : "Memory peaked at %s",
		      format_bytes(peak_bytes).text);
	if (useful_bytes >= 0)
		buffer_printf(&claim->message, ", although the program wanted only %s of data",
			      format_bytes(useful_bytes).text);
	else if (data_bytes > 0)
		buffer_printf(&claim->message, ", and the program read or wrote %s in all",
			      format_bytes(data_bytes).text);
	buffer_add_text(&claim->message, ". ");
	name_the_line(result, peak_bytes, claim);
	if (ran_out)
		buffer_add_text(&claim->message,
				"Work on a part of the data at a time, or use fewer workers.");
	else
		buffer_printf(&claim->message, "%s " ADVICE,
			      useful_bytes >= 0 ? "Look"
						: "If that is more than your arrays need, look");
	/* What was read may have been compressed, so only what was wanted tells the waste. */
	if (useful_bytes >= 0 && peak_bytes > data_bytes)
		claim->bytes_wasted = (int64_t)(peak_bytes - data_bytes);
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
	if (result_has_finding(&result, NAME))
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
			"Memory peaked at %s, %s× the %s of the same case with %s. Look " ADVICE,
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
