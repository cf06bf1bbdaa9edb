#include "cases/native/hdf5/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "cases/native/hdf5/types.h"

#define MOST_VALUE_BYTES (256 << 20)

struct speller {
	struct buffer *out;
	const struct hdf5_file *file;
	hid_t holder; /* The dataset or the attribute. */
};

static void add_item(const struct speller *speller, hid_t type, const uint8_t *item);

static void add_text(struct buffer *out, const char *bytes, size_t most_bytes)
{
	scoped_free char *text = text_from_bytes(bytes, strnlen(bytes, most_bytes));
	json_add_string(out, text);
}

static void add_nested(const struct speller *speller, hid_t type, const struct shape *shape,
		       int axis, const uint8_t **item)
{
	if (axis == shape->rank) {
		add_item(speller, type, *item);
		*item += H5Tget_size(type);
		return;
	}
	buffer_add_char(speller->out, '[');
	for (int64_t i = 0; i < shape->size[axis]; i++) {
		buffer_add_text(speller->out, i ? "," : "");
		add_nested(speller, type, shape, axis + 1, item);
	}
	buffer_add_char(speller->out, ']');
}

/* A float keeps its point, or Python would take it for an integer. */
static void add_float(struct buffer *out, double value)
{
	char text[32];
	snprintf(text, sizeof text, "%.15g", value);
	if (strtod(text, NULL) != value)
		snprintf(text, sizeof text, "%.17g", value);
	if (isfinite(value))
		buffer_printf(out, "%s%s", text, strpbrk(text, ".e") ? "" : ".0");
	else
		json_add_string(out, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
}

static void add_number(struct buffer *out, hid_t type, const uint8_t *item)
{
	union {
		double real;
		int64_t whole;
		uint64_t natural;
		uint8_t bytes[32];
	} value = { 0 };
	struct dtype dtype;
	hdf5_describe_type(type, &dtype);
	bool is_real = H5Tget_class(type) == H5T_FLOAT;
	hid_t wide = is_real				  ? H5T_NATIVE_DOUBLE
		     : H5Tget_class(type) == H5T_BITFIELD ? H5T_NATIVE_B64
		     : dtype.kind == 'u'		  ? H5T_NATIVE_UINT64
							  : H5T_NATIVE_INT64;
	if (dtype.bytes <= sizeof value)
		memcpy(value.bytes, item, dtype.bytes);
	if (dtype.kind == 'b')
		buffer_add_text(out, *item ? "true" : "false");
	else if (dtype.bytes > sizeof value ||
		 H5Tconvert(type, wide, 1, &value, NULL, H5P_DEFAULT) < 0)
		buffer_add_text(out, "null");
	else if (is_real)
		add_float(out, value.real);
	else if (dtype.kind == 'u')
		buffer_printf(out, "%" PRIu64, value.natural);
	else
		buffer_printf(out, "%" PRId64, value.whole);
}

static void add_string(struct buffer *out, hid_t type, const uint8_t *item)
{
	const char *text = (const char *)item;
	bool is_variable = H5Tis_variable_str(type) > 0;
	if (is_variable)
		memcpy(&text, item, sizeof text);
	size_t bytes = is_variable ? INT32_MAX : H5Tget_size(type);
	if (!is_variable && H5Tget_strpad(type) == H5T_STR_SPACEPAD)
		while (bytes && text[bytes - 1] == ' ')
			bytes--;
	add_text(out, text_or_empty(text), bytes);
}

/* NWB gives every typed object an id, which a reference repeats. */
static void add_object_id(const struct speller *speller, const char *path)
{
	scoped_hid hid_t attribute =
		H5Aopen_by_name(speller->file->id, path, "object_id", H5P_DEFAULT, H5P_DEFAULT);
	scoped_hid hid_t type = H5Aget_type(attribute);
	struct error ignored;
	if (H5Tget_class(type) != H5T_STRING ||
	    hdf5_add_values(speller->out, speller->file, attribute, &ignored) < 0)
		buffer_add_text(speller->out, "null");
}

static void add_reference(const struct speller *speller, hid_t type, const uint8_t *item)
{
	/* It is an address, which means nothing here if an external link led to its holder. */
	scoped_free char *location = hdf5_location_of(speller->holder);
	const char *known =
		H5Tequal(type, H5T_STD_REF_OBJ) > 0 && text_equal(location, speller->file->location)
			? map_get(&speller->file->paths, item, sizeof(hobj_ref_t))
			: NULL;
	if (!known) {
		buffer_add_text(speller->out, "null");
		return;
	}
	scoped_free char *path = xasprintf("/%s", known);
	buffer_add_text(speller->out, "{\"_REFERENCE\":{\"source\":\".\",\"path\":");
	add_text(speller->out, path, INT32_MAX);
	buffer_add_text(speller->out, ",\"object_id\":");
	add_object_id(speller, path);
	buffer_add_text(speller->out, ",\"source_object_id\":");
	add_object_id(speller, "/");
	buffer_add_text(speller->out, "}}");
}

static void add_record(const struct speller *speller, hid_t type, const uint8_t *item)
{
	buffer_add_char(speller->out, '[');
	for (int i = 0; i < H5Tget_nmembers(type); i++) {
		scoped_hid hid_t member = H5Tget_member_type(type, (unsigned)i);
		buffer_add_text(speller->out, i ? "," : "");
		add_item(speller, member, item + H5Tget_member_offset(type, (unsigned)i));
	}
	buffer_add_char(speller->out, ']');
}

static void add_list(const struct speller *speller, hid_t type, const uint8_t *item)
{
	scoped_hid hid_t inner = H5Tget_super(type);
	struct extent extent = { 0 };
	int rank = 1;
	if (H5Tget_class(type) == H5T_VLEN) {
		hvl_t list;
		memcpy(&list, item, sizeof list);
		extent.size[0] = list.len;
		item = list.p;
	} else if (H5Tget_class(type) == H5T_ARRAY) {
		rank = H5Tget_array_dims2(type, extent.size);
	} else { /* A complex number. */
		extent.size[0] = 2;
	}
	struct shape shape = shape_of_extent(&extent, rank);
	add_nested(speller, inner, &shape, 0, &item);
}

static void add_item(const struct speller *speller, hid_t type, const uint8_t *item)
{
	H5T_class_t class = H5Tget_class(type);
	if (class == H5T_STRING)
		add_string(speller->out, type, item);
	else if (class == H5T_REFERENCE)
		add_reference(speller, type, item);
	else if (class == H5T_COMPOUND)
		add_record(speller, type, item);
	else if (class == H5T_ARRAY || class == H5T_VLEN)
		add_list(speller, type, item);
#if H5_VERSION_GE(2, 0, 0)
	else if (class == H5T_COMPLEX)
		add_list(speller, type, item);
#endif
	else
		add_number(speller->out, type, item);
}

int hdf5_add_values(struct buffer *out, const struct hdf5_file *file, hid_t holder,
		    struct error *err)
{
	bool is_attribute = H5Iget_type(holder) == H5I_ATTR;
	scoped_hid hid_t type = is_attribute ? H5Aget_type(holder) : H5Dget_type(holder);
	scoped_hid hid_t space = is_attribute ? H5Aget_space(holder) : H5Dget_space(holder);
	struct shape shape = hdf5_describe_space(space);
	int64_t bytes = shape_bytes(&shape, H5Tget_size(type));
	if (bytes < 0 || bytes > MOST_VALUE_BYTES)
		return error_input(err, "its values exceed the limit of %s",
				   format_bytes(MOST_VALUE_BYTES).text);
	if (!bytes) {
		buffer_add_text(out, "[]");
		return 0;
	}
	scoped_free uint8_t *items = xcalloc((size_t)bytes, 1);
	if ((is_attribute ? H5Aread(holder, type, items)
			  : H5Dread(holder, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items)) < 0)
		return hdf5_failure(err);
	add_nested(&(struct speller){ out, file, holder }, type, &shape, 0,
		   &(const uint8_t *){ items });
	H5Dvlen_reclaim(type, space, H5P_DEFAULT, items);
	return 0;
}

void hdf5_add_fill(struct buffer *out, const struct hdf5_file *file, hid_t dataset)
{
	scoped_hid hid_t type = H5Dget_type(dataset);
	scoped_hid hid_t creation = H5Dget_create_plist(dataset);
	scoped_free uint8_t *item = xcalloc(H5Tget_size(type) + 1, 1);
	hdf5_read_fill(creation, type, item);
	add_item(&(struct speller){ out, file, dataset }, type, item);
}

static herr_t list_name(hid_t object, const char *name, const H5A_info_t *info, void *names)
{
	(void)object, (void)info;
	strlist_add(names, name);
	return 0;
}

int hdf5_add_attributes(struct buffer *out, const struct hdf5_file *file, hid_t object,
			int64_t *count, struct error *err)
{
	scoped_strlist struct strlist names = { 0 };
	if (H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, list_name, &names) < 0)
		return hdf5_error(err, "its attributes");
	array_each(name, &names) {
		scoped_hid hid_t attribute = H5Aopen(object, *name, H5P_DEFAULT);
		if (attribute < 0)
			return hdf5_error(err, "attribute '%s'", *name);
		add_text(out, *name, INT32_MAX);
		buffer_add_char(out, ':');
		if (hdf5_add_values(out, file, attribute, err) < 0)
			return error_prefix(err, "attribute '%s'", *name);
		buffer_add_char(out, ',');
	}
	*count += (int64_t)names.count;
	return hdf5_check_ignored(err);
}
