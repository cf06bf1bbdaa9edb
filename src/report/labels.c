#include "report/labels.h"

#include "base/text.h"
#include "base/units.h"
#include "record/params.h"

static cJSON *shared_params(const struct summary *summary)
{
	scoped_free char *shared = xstrdup(text_or_empty(summary->groups.items[0].params));
	array_each(group, &summary->groups) {
		scoped_free char *so_far = shared;
		shared = params_common(so_far, group->params);
	}
	return cJSON_Parse(shared);
}

void labels_init(struct labels *labels, const struct summary *summary)
{
	const struct group *first = summary->groups.items;
	*labels = (struct labels){ .summary = summary };
	array_each(group, &summary->groups) {
		labels->name_suites |= group->suite != first->suite;
		labels->name_machines |= group->machine != first->machine;
	}
	if (summary->groups.count > 1)
		labels->shared = shared_params(summary);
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

char *labels_shared(const struct labels *labels)
{
	if (!labels->shared || !labels->shared->child)
		return NULL;
	scoped_free char *params = json_print(labels->shared);
	return params_label(params);
}

enum tone status_tone(enum status status, bool expected)
{
	if (status == STATUS_OK)
		return TONE_GOOD;
	if (status == STATUS_SKIPPED)
		return TONE_DIM;
	return expected || status <= STATUS_INTERRUPTED ? TONE_WARN : TONE_BAD;
}

char *statuses_text(const int64_t counts[STATUS_COUNT], const int64_t expected[STATUS_COUNT],
		    enum tone *tone)
{
	struct buffer text = { 0 };
	*tone = TONE_DIM;
	for (int status = STATUS_OK; status >= 0; status--) {
		if (!counts[status])
			continue;
		enum tone own = status_tone((enum status)status,
					    expected && expected[status] == counts[status]);
		buffer_printf(&text, "%s%s %s", text.length ? ", " : "",
			      format_count(counts[status]).text, status_name((enum status)status));
		*tone = own > *tone ? own : *tone;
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
