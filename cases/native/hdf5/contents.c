#include "cases/native/hdf5/contents.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/mark.h"
#include "base/text.h"
#include "base/units.h"

#define MOST_LISTED 6

void contents_report(const struct reading *reading, struct contents contents, const char *verb)
{
	double seconds = seconds_from_ns(clock_now_ns() - reading->began_ns);
	mark("phase exit");
	mark("metric groups %" PRId64, contents.groups);
	mark("metric datasets %" PRId64, contents.datasets);
	mark("metric attributes %" PRId64, contents.attributes);
	printf("%s group%s, %s dataset%s and %s attribute%s: %s in %s\n",
	       format_count(contents.groups).text, plural(contents.groups),
	       format_count(contents.datasets).text, plural(contents.datasets),
	       format_count(contents.attributes).text, plural(contents.attributes), verb,
	       format_seconds(seconds).text);
}

char *contents_follow(const char *path, const char *target)
{
	const char *slash = *target == '/' ? NULL : strrchr(path, '/');
	scoped_free char *whole =
		xasprintf("%.*s/%s", slash ? (int)(slash - path) : 0, path, target);
	struct buffer tidy = { 0 };
	for (char *rest = whole, *part; (part = strsep(&rest, "/"));)
		if (*part && !text_equal(part, "."))
			buffer_printf(&tidy, "%s%s", tidy.length ? "/" : "", part);
	return buffer_take(&tidy);
}

/* Those whose path holds `part`; returns how many there are. */
static size_t list_holding(const struct strlist *datasets, const char *part, struct buffer *out)
{
	size_t count = 0;
	array_each(path, datasets)
		if (strcasestr(*path, part) && count++ < MOST_LISTED)
			buffer_printf(out, "%s%s", count > 1 ? ", " : "", *path);
	if (count > MOST_LISTED)
		buffer_printf(out, " and %zu more", count - MOST_LISTED);
	return count;
}

int contents_lack(const char *location, const char *wanted, const struct strlist *datasets,
		  struct error *err)
{
	scoped_buffer struct buffer listed = { 0 };
	scoped_free char *part = xstrdup(wanted);
	struct suggestion near = { .word = wanted };
	array_each(path, datasets)
		suggestion_offer(&near, *path);
	scoped_free char *inside = xasprintf("%s/", wanted);
	array_each(path, datasets)
		if (text_starts_with(*path, inside))
			return error_input(err,
					   "'%s' in %s is a group; name a dataset, such as '%s'",
					   wanted, location, *path);
	if (near.best && !strstr(near.best, wanted))
		return error_input(err, "%s has no dataset '%s'; did you mean '%s'?", location,
				   wanted, near.best);
	/* Widen the search to the group that it was looked for in, and so on up to the root. */
	while (!list_holding(datasets, part, &listed) && *part)
		*(strrchr(part, '/') ? strrchr(part, '/') : part) = '\0';
	return error_input(err, "%s has no dataset '%s'; %s %s", location, wanted,
			   *part ? "nearby datasets are" : "it has",
			   listed.length ? listed.data : "none");
}
