#include "record/params.h"

#include "base/json.h"
#include "base/text.h"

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
			      text_or_empty(value->string), text);
	}
	return buffer_take(&label);
}

char *params_without(const char *params, const char *key)
{
	scoped_json cJSON *object = cJSON_Parse(params);
	cJSON_DeleteItemFromObjectCaseSensitive(object, key);
	return json_print(object);
}

char *params_common(const char *params, const char *other)
{
	scoped_json cJSON *object = cJSON_Parse(params), *common = cJSON_CreateObject();
	const cJSON *value;
	cJSON_ArrayForEach(value, object) {
		scoped_free char *text = json_as_text(value);
		scoped_free char *other_text = params_value(other, value->string);
		if (text_equal(text, other_text))
			cJSON_AddItemToObject(common, value->string, cJSON_Duplicate(value, true));
	}
	return json_print(common);
}

char *params_case_label(const char *case_name, const char *params)
{
	scoped_free char *label = params_label(params);
	return xasprintf("%s%s%s", case_name, *label ? " " : "", label);
}
