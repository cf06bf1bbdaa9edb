/* The words that tables and notes use for a group of runs. The caller frees what these return. */
#pragma once

#include "base/json.h"
#include "insight/summary.h"
#include "report/table.h"

struct labels {
	const struct summary *summary;
	cJSON *shared; /* The parameters that are the same in every group, if there are several. */
	bool name_suites, name_machines;
};
void labels_init(struct labels *labels, const struct summary *summary);
void labels_free(struct labels *labels);
#define scoped_labels __attribute__((cleanup(labels_free)))

char *labels_case(const struct labels *labels, const struct group *group);
/* The parameters that tell this group from others, as JSON; its machine too, where that does. */
char *labels_params(const struct labels *labels, const struct group *group);
char *labels_group(const struct labels *labels, const struct group *group); /* Both, in words. */
char *labels_shared(const struct labels *labels); /* "latency=20"; NULL if nothing is. */

enum tone status_tone(enum status status, bool expected);
/* "3 ok", "2 ok, 1 crashed". `expected`, which may be NULL, softens the tone. */
char *statuses_text(const int64_t counts[STATUS_COUNT], const int64_t expected[STATUS_COUNT],
		    enum tone *tone);
char *group_statuses_text(const struct group *group, enum tone *tone);
