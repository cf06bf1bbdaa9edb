#include "report/labels.h"

#include "base/text.h"
#include "base/units.h"
#include "record/params.h"

static void keep_shared(cJSON *shared, const struct summary *summary)
{
	for (cJSON *value = shared->child, *next; value; value = next) {
		next = value->next;
		scoped_free char *text = json_as_text(value);
		bool same = value->string != NULL;
		for (size_t i = 1; same && i < summary->groups.count; i++) {
			scoped_free char *other =
				params_value(summary->groups.items[i].params, value->string);
			same = text_equal(text, other);
		}
		if (!same)
			cJSON_Delete(cJSON_DetachItemViaPointer(shared, value));
	}
}

void labels_init(struct labels *labels, const struct summary *summary)
{
	const struct group *first = summary->groups.items;
	*labels = (struct labels){ .summary = summary };
	array_each(group, &summary->groups) {
		labels->name_suites |= group->suite != first->suite;
		labels->name_machines |= group->machine != first->machine;
	}
	if (summary->groups.count > 1 && (labels->shared = cJSON_Parse(first->params)))
		keep_shared(labels->shared, summary);
}

void labels_free(struct labels *labels)
{
	cJSON_Delete(take(labels->shared));
}

char *labels_case(const struct labels *labels, const struct group *group)
{
	if (labels->name_suites && group->suite)
		return xasprintf("%s/%s", group->suite, group->case_name);
	return xstrdup(group->case_name);
}

char *labels_params(const struct labels *labels, const struct group *group)
{
	scoped_json cJSON *params = cJSON_Parse(group->params);
	const cJSON *value;
	cJSON_ArrayForEach(value, labels->shared)
		cJSON_DeleteItemFromObjectCaseSensitive(params, value->string);
	if (labels->name_machines && !json_get(params, "machine"))
		cJSON_AddStringToObject(params, "machine", group->machine);
	return json_print(params);
}

char *labels_group(const struct labels *labels, const struct group *group)
{
	scoped_free char *name = labels_case(labels, group);
	scoped_free char *params = labels_params(labels, group);
	return params_case_label(name, params);
}

void labels_print_shared(const struct labels *labels)
{
	if (!labels->shared || !labels->shared->child)
		return;
	scoped_free char *params = json_print(labels->shared);
	scoped_free char *label = params_label(params);
	print_paragraph(TONE_DIM, NULL, "All with %s.", label);
}

char *statuses_text(const int64_t counts[STATUS_COUNT], const int64_t expected[STATUS_COUNT],
		    enum tone *tone)
{
	struct buffer text = { 0 };
	*tone = counts[STATUS_OK] ? TONE_GOOD : TONE_DIM;
	for (int status = STATUS_OK; status >= 0; status--) {
		if (!counts[status])
			continue;
		bool as_expected = expected && expected[status] == counts[status];
		buffer_printf(&text, "%s%s %s", text.length ? ", " : "",
			      format_count(counts[status]).text, status_name((enum status)status));
		if (status != STATUS_OK && status != STATUS_SKIPPED && *tone != TONE_BAD)
			*tone = as_expected || status <= STATUS_INTERRUPTED ? TONE_WARN : TONE_BAD;
	}
	return buffer_take(&text);
}

char *group_statuses_text(const struct group *group, enum tone *tone)
{
	int64_t counts[STATUS_COUNT] = { 0 }, expected[STATUS_COUNT] = { 0 };
	array_each(sample, &group->samples) {
		counts[sample->status]++;
		expected[sample->status] += sample->expected;
	}
	return statuses_text(counts, expected, tone);
}
