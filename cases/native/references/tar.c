#include "cases/native/references/tar.h"

#include <string.h>

#define HEADER_BYTES 512
#define MAGIC_OFFSET 257
#define ENTRY_NAME ".tar_entry.json"
#define TABLE_NAME ".tar_index.json"

void tar_free(struct tar *tar)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&tar->members, entry));)
		free(entry->value);
	map_free(&tar->members);
}

bool tar_is_lindi(struct bytes head)
{
	return head.length >= HEADER_BYTES &&
	       memcmp(head.data + MAGIC_OFFSET, "ustar", sizeof "ustar") == 0 &&
	       memcmp(head.data, ENTRY_NAME, sizeof ENTRY_NAME) == 0;
}

static bool take_count(const cJSON *object, const char *key, int64_t *count)
{
	double number = cJSON_GetNumberValue(json_get(object, key));
	*count = number >= 0 && number <= 0x1p53 ? (int64_t)number : -1;
	return *count >= 0 && (double)*count == number;
}

static bool take_member(const cJSON *json, struct tar_member *member)
{
	return take_count(json, "d", &member->offset) && take_count(json, "s", &member->length);
}

int tar_find_table(struct bytes head, struct tar_member *table, struct error *err)
{
	scoped_json_file struct json_file entry = { 0 };
	if (head.length < TAR_HEAD_BYTES)
		return error_input(err, "it ends inside " ENTRY_NAME "; is it truncated?");
	if (json_file_parse(&entry, ENTRY_NAME, (const char *)head.data + HEADER_BYTES,
			    TAR_HEAD_BYTES - HEADER_BYTES, err) < 0)
		return -1;
	if (!take_member(json_get(entry.root, "index"), table))
		return error_input(err, ENTRY_NAME " does not say where " TABLE_NAME " is");
	return 0;
}

int tar_parse_table(struct tar *tar, struct bytes text, struct error *err)
{
	scoped_json_file struct json_file table = { 0 };
	const cJSON *file;
	if (json_file_parse(&table, TABLE_NAME, (const char *)text.data, text.length, err) < 0)
		return -1;
	cJSON_ArrayForEach(file, json_get(table.root, "files")) {
		const char *name = json_get_text(file, "n");
		struct tar_member member;
		if (!name || !take_member(file, &member))
			return error_input(err, "a member in " TABLE_NAME
						" lacks its name, offset or size");
		struct map_entry *entry = map_put(&tar->members, name, strlen(name));
		free(entry->value);
		entry->value = memcpy(xmalloc(sizeof member), &member, sizeof member);
	}
	return 0;
}

const struct tar_member *tar_find(const struct tar *tar, const char *name, struct error *err)
{
	const struct tar_member *member = map_get(&tar->members, name, strlen(name));
	if (!member)
		error_format(err, EXIT_BAD_INPUT, "the archive has no member '%s'", name);
	return member;
}
