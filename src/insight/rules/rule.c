#include "insight/rules/rule.h"

#include <stdio.h>

#include "base/redact.h"
#include "base/url.h"

#define NAME_COLUMNS 40
#define LEAST_LOST_S 0.02
#define LEAST_LOST_SHARE 0.1 /* Of the measured time. */

void claim_cite(struct claim *claim, const struct access *access)
{
	if (!access->site)
		return;
	struct map_entry *entry = map_put(&claim->sites, access->site, strlen(access->site));
	entry->value = (void *)((size_t)entry->value + 1);
}

const char *claim_site(const struct claim *claim)
{
	const struct map_entry *entry = NULL, *commonest = NULL;
	size_t count = 0;
	while ((entry = map_next(&claim->sites, entry))) {
		count += (size_t)entry->value;
		if (!commonest || (size_t)entry->value > (size_t)commonest->value)
			commonest = entry;
	}
	return commonest && (size_t)commonest->value > count / 2 ? commonest->key : NULL;
}

bool is_common(const struct evidence *evidence, int64_t count, int64_t least, double share)
{
	return count >= least && (double)count >= share * (double)evidence->requests.count;
}

bool is_notable_loss(const struct evidence *evidence, double lost_s)
{
	return lost_s >= LEAST_LOST_S && lost_s >= LEAST_LOST_SHARE * evidence->wall_s;
}

struct amount format_requests(const struct evidence *evidence)
{
	return format_count((int64_t)evidence->requests.count);
}

static struct hint shortened(const char *name)
{
	struct hint hint;
	scoped_free char *text = text_shorten(name, NAME_COLUMNS);
	snprintf(hint.text, sizeof hint.text, "%s", text);
	return hint;
}

/* A file's own name will do, but a chunk's says nothing without the folder of its array. */
struct hint short_path(const char *path)
{
	const char *start = path + strlen(path);
	while (start > path && strchr("0123456789./", start[-1]))
		start--;
	if (start - path >= 2 && text_starts_with(start - 2, "/c/"))
		start -= 2;
	while (start > path && start[-1] != '/')
		start--;
	return shortened(start);
}

/* A query is mostly a signature, and is left out where something in it is secret. */
struct hint short_name(const struct access *access)
{
	if (access->source == SOURCE_FILE)
		return short_path(access->name);
	if (!access->name)
		return shortened("a request");
	const char *path = *url_path(access->name) ? url_path(access->name) : access->name;
	scoped_free char *name =
		xstrndup(path, strstr(path, REDACTED) ? strcspn(path, "?") : strlen(path));
	return shortened(name);
}
