#include "record/params.h"

#include "base/json.h"

char *params_value(const char *params, const char *key)
{
	scoped_json cJSON *object = cJSON_Parse(params);
	const cJSON *value = json_get(object, key);
	return value ? json_as_text(value) : NULL;
}

char *params_label(const char *params)
{
	scoped_json cJSON *object = cJSON_Parse(params);
	struct buffer label = { 0 };
	const cJSON *value;
	cJSON_ArrayForEach(value, object) {
		scoped_free char *text = json_as_text(value);
		buffer_printf(&label, "%s%s=%s", label.length ? " " : "",
			      value->string ? value->string : "", text);
	}
	return buffer_take(&label);
}

char *params_without(const char *params, const char *key)
{
	scoped_json cJSON *object = cJSON_Parse(params);
	cJSON_DeleteItemFromObjectCaseSensitive(object, key);
	return json_print(object);
}

char *params_case_label(const char *case_name, const char *params)
{
	scoped_free char *label = params_label(params);
	return xasprintf("%s%s%s", case_name, *label ? " " : "", label);
}
