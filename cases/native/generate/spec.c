#include "cases/native/generate/spec.h"

#include <inttypes.h>

#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"
#include "cases/native/generate/generator.h"

/* Raise it whenever the same spec starts to give other bytes, so that caches are made again. */
#define DATA_VERSION 1

/* cJSON would print a large whole number with an exponent. */
static char *scalar_text(const cJSON *value)
{
	double number = value->valuedouble;
	if (cJSON_IsNumber(value) && number >= 0 && number < 0x1p62 &&
	    number == (double)(int64_t)number)
		return xasprintf("%" PRId64, (int64_t)number);
	return json_as_text(value);
}

static bool parse_shape(const cJSON *value, struct shape *shape)
{
	scoped_strlist struct strlist sizes = { 0 };
	const cJSON *item;
	if (cJSON_IsArray(value)) {
		cJSON_ArrayForEach(item, value)
			strlist_adopt(&sizes, scalar_text(item));
	} else {
		scoped_free char *text = scalar_text(value);
		for (char *rest = text, *size; (size = strsep(&rest, ",x []"));)
			if (*size)
				strlist_add(&sizes, size);
	}
	if (sizes.count > MAX_RANK)
		return false;
	shape->rank = (int)sizes.count;
	for (int axis = 0; axis < shape->rank; axis++)
		if (!parse_integer(sizes.items[axis], &shape->size[axis]) || shape->size[axis] < 1)
			return false;
	return true;
}

/* Returns NULL, or what the value should have been. */
static const char *store_value(const struct spec_key *key, const cJSON *value, void *field)
{
	scoped_free char *text = scalar_text(value);
	int64_t *integer = field;
	double *number = field;
	switch (key->type) {
	case KEY_TEXT:
		*(const char **)field = cJSON_GetStringValue(value);
		return cJSON_IsString(value) ? NULL : "text";
	case KEY_COUNT:
		return parse_integer(text, integer) && *integer >= 0 ? NULL : "a whole number";
	case KEY_SIZE:
		return parse_size(text, integer) ? NULL : "a size such as 4096 or \"16MiB\"";
	case KEY_NUMBER:
		return parse_number(text, number) && *number >= 0 ? NULL : "a number, 0 or more";
	case KEY_SHAPE:
		return parse_shape(value, field) ? NULL : "up to 32 sizes from 1, as [64, 64]";
	}
	return NULL;
}

static int find_generator(struct spec *spec, const cJSON *entry, struct error *err)
{
	const char *name = json_get_text(entry, "format");
	struct suggestion near = { .word = text_or_empty(name) };
	scoped_buffer struct buffer known = { 0 };
	for (const struct generator *const *generator = generators; *generator; generator++) {
		if (text_equal(name, (*generator)->name))
			spec->generator = *generator;
		suggestion_offer(&near, (*generator)->name);
		buffer_printf(&known, "%s%s", known.length ? ", " : "use one of ",
			      (*generator)->name);
	}
	if (spec->generator)
		return 0;
	if (name)
		return error_input(err, "format: unknown format '%s'; %s", name,
				   suggestion_hint(&near, "", known.data).text);
	near = (struct suggestion){ .word = "format" };
	const cJSON *member;
	cJSON_ArrayForEach(member, entry)
		suggestion_offer(&near, member->string);
	if (near.best && !text_equal(near.best, "format"))
		return error_input(err, "unknown key '%s'; did you mean 'format'?", near.best);
	return error_input(err, "it needs a 'format'; %s", known.data);
}

static int parse_member(struct spec *spec, const cJSON *member, const struct strlist *taken,
			struct error *err)
{
	const struct spec_key *key = spec_keys;
	while (key->name && !text_equal(key->name, member->string))
		key++;
	if (key->name && (cJSON_IsNull(member) || text_equal(cJSON_GetStringValue(member), "")))
		return 0;
	if (!key->name || !strlist_has(taken, key->name)) {
		struct suggestion near = { .word = member->string };
		scoped_free char *names = strlist_join(taken, ", ");
		scoped_free char *known = xasprintf("%s takes %s", spec->generator->name, names);
		for (size_t i = 0; !key->name && i < taken->count; i++)
			suggestion_offer(&near, taken->items[i]);
		return error_input(err, "unknown key '%s'; %s", member->string,
				   suggestion_hint(&near, "", known).text);
	}
	const char *wanted = store_value(key, member, (char *)spec + key->offset);
	scoped_free char *given = json_print(member);
	return wanted ? error_input(err, "'%s' takes %s, not %s", key->name, wanted, given) : 0;
}

int spec_parse(struct spec *spec, const cJSON *entry, struct error *err)
{
	scoped_strlist struct strlist taken = { 0 };
	const cJSON *member;
	*spec = spec_defaults;
	if (!cJSON_IsObject(entry))
		return error_input(
			err, "expected an object, as {\"format\": \"bytes\", \"size\": 4096}");
	if (find_generator(spec, entry, err) < 0)
		return -1;
	const struct generator *generator = spec->generator;
	if (!generator->write)
		return error_system(err, "this build cannot write %s; install %s and build again",
				    generator->name, generator->package);
	strlist_split(&taken, generator->keys, ' ');
	cJSON_ArrayForEach(member, entry)
		if (!text_equal(member->string, "format") &&
		    parse_member(spec, member, &taken, err) < 0)
			return -1;
	return generator->check(spec, err);
}

static void add_value(struct buffer *out, enum key_type type, const void *field)
{
	const struct shape *shape = field;
	if (type == KEY_TEXT)
		json_add_string(out,
				*(const char *const *)field ? *(const char *const *)field : "");
	else if (type == KEY_NUMBER)
		buffer_printf(out, "%.17g", *(const double *)field);
	else if (type != KEY_SHAPE)
		buffer_printf(out, "%" PRId64, *(const int64_t *)field);
	for (int axis = 0; type == KEY_SHAPE && axis < shape->rank; axis++)
		buffer_printf(out, "%s%" PRId64, axis ? "," : "", shape->size[axis]);
}

char *spec_identity(const struct spec *spec)
{
	scoped_strlist struct strlist taken = { 0 };
	struct buffer out = { 0 };
	strlist_split(&taken, spec->generator->keys, ' ');
	buffer_printf(&out, "%s version=%d", spec->generator->name, DATA_VERSION);
	for (const struct spec_key *key = spec_keys; key->name; key++) {
		if (!strlist_has(&taken, key->name))
			continue;
		buffer_printf(&out, " %s=", key->name);
		add_value(&out, key->type, (const char *)spec + key->offset);
	}
	return buffer_take(&out);
}
