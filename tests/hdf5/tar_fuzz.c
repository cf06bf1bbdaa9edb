/* Any bytes as a LINDI archive: no reference into it may leave the member that it names. */
#include <string.h>

#include "cases/native/references/index.h"
#include "cases/native/references/scanner.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool cut(struct bytes archive, const struct tar_member *member, struct bytes *part)
{
	if (member && (member->offset < 0 || member->length < 0))
		abort();
	if (!member || member->offset + member->length > (int64_t)archive.length)
		return false;
	*part = (struct bytes){ archive.data + member->offset, (size_t)member->length };
	return true;
}

static bool lies_in_a_member(const struct tar *tar, const struct chunk_place *place)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&tar->members, entry));) {
		const struct tar_member *member = entry->value;
		if (place->offset >= member->offset &&
		    place->offset + place->length <= member->offset + member->length)
			return true;
	}
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	scoped_index struct index index = { "http://server.invalid/a.lindi.tar" };
	struct bytes archive = { data, size }, part;
	struct tar_member table;
	struct error err;
	if (!tar_is_lindi(archive) || tar_find_table(archive, &table, &err) < 0 ||
	    !cut(archive, &table, &part) || tar_parse_table(&index.tar, part, &err) < 0 ||
	    !cut(archive, tar_find(&index.tar, "lindi.json", &err), &part) ||
	    index_parse(&index, part, &err) < 0)
		return 0;
	for (struct map_entry *entry = NULL; (entry = map_next(&index.references, entry));) {
		struct chunk_place place = { 0 };
		struct scanner value = { entry->value, index.text_end };
		bool is_inside = value.end - value.at > 4 && memcmp(value.at, "[\"./", 4) == 0;
		if (is_inside && entry->key_bytes == strlen(entry->key) &&
		    index_look_up(&index, entry->key, &place, &err) == 0 &&
		    !lies_in_a_member(&index.tar, &place))
			abort();
		chunk_place_free(&place);
	}
	return 0;
}
