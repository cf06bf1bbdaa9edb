#include "profile/sites.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/redact.h"
#include "base/text.h"

#define SOURCE_FILE_MAX_BYTES (1 << 20)
#define SOURCE_MAX_COLUMNS 200

struct site *sites_named(struct sites *sites, const char *name)
{
	struct site *site = map_get(&sites->by_name, name, strlen(name));
	if (site || sites->by_name.count == SITES_MAX)
		return site;
	struct map_entry *entry = map_put(&sites->by_name, name, strlen(name));
	entry->value = site = xcalloc(1, sizeof *site);
	site->name = entry->key;
	return site;
}

struct place sites_find_python(struct sites *sites, struct python *python, uint64_t frame,
			       bool owns_command)
{
	struct user_line line = user_code_find(&sites->code, python, frame, owns_command);
	struct site *site = line.site ? sites_named(sites, line.site) : NULL;
	free(line.site);
	if (!site)
		return (struct place){ 0 };
	site->path = line.path;
	site->line = line.number;
	return (struct place){ site, line.callee };
}

char *site_source(const struct site *site)
{
	struct stat file;
	scoped_buffer struct buffer text = { 0 };
	if (!site->path || stat(site->path, &file) < 0 || !S_ISREG(file.st_mode) ||
	    read_file_at(AT_FDCWD, site->path, SOURCE_FILE_MAX_BYTES, &text) < 0)
		return NULL;
	const char *start = buffer_text(&text);
	for (int line = 1; line < site->line; line++) {
		start = strchr(start, '\n');
		if (!start)
			return NULL;
		start++;
	}
	start += strspn(start, " \t");
	size_t length = strcspn(start, "\n");
	while (length && isspace((unsigned char)start[length - 1]))
		length--;
	scoped_free char *whole = text_from_bytes(start, length);
	scoped_free char *redacted =
		redact_text(whole); /* First, or a cut could disguise a secret. */
	return length ? text_shorten(redacted, SOURCE_MAX_COLUMNS) : NULL;
}

void sites_free(struct sites *sites)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&sites->by_name, entry));) {
		struct site *site = entry->value;
		tally_free(&site->wall_s);
		free(site);
	}
	map_free(&sites->by_name);
	user_code_free(&sites->code);
}
