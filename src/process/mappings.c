#include "process/mappings.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

#define MAPS_MAX_BYTES (64 << 20)

static char *skip_word(char *at)
{
	at += strcspn(at, " ");
	return at + strspn(at, " ");
}

/* START-END rwxp OFFSET DEVICE INODE PATH */
static void add_line(struct mappings *mappings, char *line, const char *program)
{
	char *permissions = skip_word(line), *offset = skip_word(permissions), *dash;
	if (!*offset || permissions[2] != 'x')
		return;
	struct mapping *mapping = array_push(&mappings->list);
	mapping->start = strtoull(line, &dash, 16);
	mapping->end = strtoull(dash + 1, NULL, 16);
	mapping->file_offset = strtoull(offset, NULL, 16);
	mapping->path = map_intern(&mappings->paths, skip_word(skip_word(skip_word(offset))));
	mapping->is_program = text_equal(mapping->path, program);
}

void mappings_refresh(struct mappings *mappings, pid_t pid)
{
	scoped_free char *maps = xasprintf("/proc/%d/maps", pid);
	scoped_free char *link = xasprintf("/proc/%d/exe", pid);
	scoped_buffer struct buffer text = { 0 };
	char program[PATH_MAX] = "";
	if (readlink(link, program, sizeof program - 1) < 0 ||
	    read_file_at(AT_FDCWD, maps, MAPS_MAX_BYTES, &text) < 0 || !text.length)
		return;
	mappings->list.count = 0;
	for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
		add_line(mappings, line, program);
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
	array_each(mapping, &mappings->list)
		if (address >= mapping->start && address < mapping->end)
			return mapping;
	return NULL;
}

void mappings_free(struct mappings *mappings)
{
	array_free(&mappings->list);
	map_free(&mappings->paths);
}
