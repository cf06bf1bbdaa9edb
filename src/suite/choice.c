#include "suite/choice.h"

#include "suite/variant.h"

static bool includes(const cJSON *values, const cJSON *wanted)
{
	values_each(value, values)
		if (values_are_same(value, wanted))
			return true;
	return false;
}

static bool has_value(const struct suite *suite, const cJSON *node, const char *key,
		      const cJSON *value)
{
	const cJSON *named = case_named_values(suite, node, key);
	scoped_free char *name = json_as_text(value);
	if (!named || !json_get(named, name))
		return !named;
	/* The case may narrow its suite's names, in a matrix or in its combinations. */
	bool narrows = false;
	values_each(object, json_get(node, "params")) {
		const cJSON *listed = json_get(object, key);
		if (listed == named || includes(listed, value))
			return true;
		narrows |= listed != NULL;
	}
	return !narrows;
}

static bool is_offered(const struct suite_list *suites, const char *key, const cJSON *value)
{
	array_each(suite, suites)
		values_each(node, suite_cases(*suite))
			if (case_uses_param(*suite, node, key) &&
			    has_value(*suite, node, key, value) &&
			    strlist_has(&(*suite)->chosen, suite_case_name(node)))
				return true;
	return false;
}

cJSON *choice_offered(const struct suite_list *suites, const cJSON *overrides)
{
	cJSON *offered = cJSON_CreateObject();
	for (const cJSON *given = overrides->child; given; given = given->next) {
		cJSON *list = cJSON_AddArrayToObject(offered, given->string);
		values_each(value, given)
			if (is_offered(suites, given->string, value))
				cJSON_AddItemToArray(list, cJSON_Duplicate(value, true));
	}
	return offered;
}

cJSON *choice_for_case(const struct suite *suite, const cJSON *node, const cJSON *overrides,
		       const cJSON *offered)
{
	scoped_json cJSON *share = cJSON_CreateObject();
	for (const cJSON *given = overrides->child; given; given = given->next) {
		const char *key = given->string;
		cJSON *list = cJSON_AddArrayToObject(share, key);
		values_each(value, given)
			if (has_value(suite, node, key, value) ||
			    !includes(json_get(offered, key), value))
				cJSON_AddItemToArray(list, cJSON_Duplicate(value, true));
		if (!list->child)
			return NULL;
	}
	return take(share);
}
