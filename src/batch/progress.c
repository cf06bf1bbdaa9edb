#include "batch/progress.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/messages.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"

void progress_study_plan(struct progress *progress, const struct plan *plan)
{
	for (size_t i = 1; i < plan->variants.count; i++) {
		const struct variant *variant = &plan->variants.items[i], *previous = variant - 1;
		for (const cJSON *value = variant->values->child; value; value = value->next) {
			if (variant->node != previous->node ||
			    cJSON_Compare(value, json_get(previous->values, value->string), true))
				continue;
			scoped_free char *key =
				xasprintf("%s\n%s", suite_case_name(variant->node), value->string);
			map_put(&progress->varying, key, strlen(key))->value = progress;
		}
	}
}

void progress_free(struct progress *progress)
{
	free(take(progress->label));
	map_free(&progress->varying);
}

static char *label_of(const struct progress *progress, const struct result *result)
{
	scoped_json cJSON *params = cJSON_Parse(result->params);
	struct buffer label = { 0 };
	const cJSON *value;
	buffer_add_text(&label, result->case_name);
	cJSON_ArrayForEach(value, params) {
		scoped_free char *key = xasprintf("%s\n%s", result->case_name, value->string);
		scoped_free char *text = json_as_text(value);
		if (map_get(&progress->varying, key, strlen(key)))
			buffer_printf(&label, " %s=%s", value->string, text);
	}
	return buffer_take(&label);
}

void progress_begin_run(struct progress *progress, const struct result *result)
{
	scoped_free char *label = label_of(progress, result);
	progress->label = xasprintf("%s%s", label, result->repeat ? "" : " (warm-up)");
	progress->run_started_ns = clock_now_ns();
	if (!progress->started_ns)
		progress->started_ns = progress->run_started_ns;
}

static struct amount format_clock(double seconds)
{
	struct amount out;
	long whole = lround(seconds);
	if (whole < 3600)
		snprintf(out.text, sizeof out.text, "%ld:%02ld", whole / 60, whole % 60);
	else
		snprintf(out.text, sizeof out.text, "%ld:%02ld:%02ld", whole / 3600,
			 whole / 60 % 60, whole % 60);
	return out;
}

void progress_tick(void *user)
{
	struct progress *progress = user;
	if (progress->plain || !terminal_is_live(stderr))
		return;
	scoped_buffer struct buffer line = { 0 };
	int64_t now_ns = clock_now_ns();
	double run_s = seconds_from_ns(now_ns - progress->run_started_ns);
	buffer_printf(&line, "run %zu of %zu  %s", progress->done + 1, progress->total,
		      format_clock(seconds_from_ns(now_ns - progress->started_ns)).text);
	if (progress->capture) {
		struct capture_totals totals = progress->capture->totals(progress->capture);
		buffer_printf(&line, "  %s request%s  %s/s", format_count(totals.requests).text,
			      plural(totals.requests),
			      format_bytes((double)totals.bytes_down / run_s).text);
	}
	if (progress->done > progress->done_before) {
		double mean_s = seconds_from_ns(progress->run_started_ns - progress->started_ns) /
				(double)(progress->done - progress->done_before);
		double left_s =
			mean_s * (double)(progress->total - progress->done) - fmin(run_s, mean_s);
		buffer_printf(&line, "  %s left", format_clock(left_s).text);
	}
	size_t columns = terminal_columns(stderr), used = text_width(line.data) + 3;
	scoped_free char *label =
		text_shorten(progress->label, columns > used ? columns - used : 0);
	progress_line("%s  %s", line.data, label);
}

void progress_end_run(struct progress *progress, const struct result *result)
{
	scoped_free char *label = text_printable(progress->label, KEEP_ONE_LINE);
	free(take(progress->label));
	if (progress->total > 1 && (progress->plain || !terminal_is_live(stderr)))
		messages_printf("run %zu of %zu: %s: %s%s%s\n", progress->done + 1, progress->total,
				label, status_name(result->status),
				isnan(result->total_s) ? "" : " after ",
				isnan(result->total_s) ? "" : format_seconds(result->total_s).text);
	progress->done += result->repeat != 0;
}
