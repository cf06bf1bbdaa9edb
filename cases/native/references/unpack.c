#include "cases/native/references/unpack.h"

#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#include "base/files.h"
#include "base/json.h"
#include "base/strlist.h"
#include "base/text.h"
#include "cases/native/generate/generator.h"
#include "cases/native/references/index.h"

static int fetch_value(struct index *index, const char *key, struct chunk_place *place,
		       struct error *err)
{
	if (index_look_up(index, key, place, err) < 0)
		return -1;
	if (place->kind != CHUNK_STORED)
		return 0;
	scoped_fd int fd = open(place->location.data, O_RDONLY | O_CLOEXEC);
	buffer_reserve(&place->bytes, (size_t)place->length);
	if (fd < 0 ||
	    pread(fd, place->bytes.data, (size_t)place->length, place->offset) != place->length)
		return error_system(err, "cannot read %s: %m", place->location.data);
	buffer_set_length(&place->bytes, (size_t)place->length);
	return 0;
}

static int write_key(const char *folder, const char *key, const struct buffer *value,
		     struct error *err)
{
	scoped_free char *path = xasprintf("%s/%s", folder, key);
	scoped_free char *parent = xstrdup(path);
	if (make_folders(dirname(parent), 0777) < 0)
		return error_system(err, "cannot create the folder of %s: %m", path);
	return write_file_at(path, 0, (struct bytes){ (uint8_t *)value->data, value->length }, err);
}

int index_unpack(const char *index_path, const char *folder, struct error *err)
{
	scoped_buffer struct buffer text = { 0 };
	scoped_buffer struct buffer consolidated = { 0 };
	scoped_index struct index index = { .location = index_path };
	scoped_strlist struct strlist keys = { 0 };
	if (read_user_file(index_path, SIZE_MAX / 2, &text, err) < 0 ||
	    index_parse(&index, (struct bytes){ (uint8_t *)text.data, text.length }, err) < 0)
		return -1;
	for (struct map_entry *entry = NULL; (entry = map_next(&index.references, entry));)
		strlist_add(&keys, entry->key);
	strlist_sort(&keys);

	const char *separator = "{\"zarr_consolidated_format\": 1, \"metadata\": {\n";
	array_each(key, &keys) {
		__attribute__((cleanup(chunk_place_free))) struct chunk_place place = { 0 };
		if (fetch_value(&index, *key, &place, err) < 0 ||
		    write_key(folder, *key, &place.bytes, err) < 0)
			return -1;
		if (!text_starts_with(*key, ".z") && !strstr(*key, "/.z"))
			continue;
		buffer_add_text(&consolidated, separator);
		json_add_string(&consolidated, *key);
		buffer_printf(&consolidated, ": %s", buffer_text(&place.bytes));
		separator = ",\n";
	}
	buffer_add_text(&consolidated, "\n}}\n");
	return write_key(folder, ".zmetadata", &consolidated, err);
}
