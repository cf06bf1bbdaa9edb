#include <sys/stat.h>

#include "base/text.h"
#include "cases/native/formats/format.h"
#include "cases/native/stores/location.h"

static int read_as(const struct format *format, struct reading *reading, struct error *err)
{
	if (!format->read)
		return error_system(err, "this build cannot read %s; install %s and build again",
				    format->name, format->package);
	if (!text_equal(format->name, "hdf5") &&
	    read_settings_refuse_hdf5(reading->settings, reading->location, err) < 0)
		return -1;
	if (reading->locations->count > 1 && !format->takes_many)
		return error_input(err, "read did not expect '%s'; see 'netbench read --help'",
				   reading->locations->items[1]);
	return format->read(reading, err);
}

static int read_named(const char *name, struct reading *reading, struct error *err)
{
	struct suggestion near = { .word = name };
	for (const struct format *const *format = formats; *format; format++) {
		if (text_equal(name, (*format)->name))
			return read_as(*format, reading, err);
		suggestion_offer(&near, (*format)->name);
	}
	return error_input(err, "unknown format '%s'; %s", name,
			   suggestion_hint(&near, "", "see 'man netbench-read'").text);
}

const struct format *format_by_suffix(const char *location)
{
	for (const struct format *const *format = formats; *format; format++) {
		scoped_strlist struct strlist suffixes = { 0 };
		if ((*format)->suffixes)
			strlist_split(&suffixes, (*format)->suffixes, ' ');
		array_each(suffix, &suffixes)
			if (location_has_suffix(location, *suffix))
				return *format;
	}
	return NULL;
}

/* Keeps the complaint of the first, which is the likeliest. */
static int read_folder(struct reading *reading, struct error *err)
{
	int tried = 0;
	if (read_settings_refuse_hdf5(reading->settings, reading->location, err) < 0)
		return FORMAT_ABSENT; /* Those options say that it is an HDF5 file. */
	for (const struct format *const *format = formats; *format; format++) {
		struct error complaint;
		if (!(*format)->is_folder)
			continue;
		int result = read_as(*format, reading, &complaint);
		if (result < 0 || (result == FORMAT_ABSENT && !tried++))
			*err = complaint;
		if (result != FORMAT_ABSENT)
			return result;
	}
	return FORMAT_ABSENT;
}

static int read_file(struct reading *reading, struct error *err)
{
	if (reading_fetch_head(reading, err) < 0)
		return FORMAT_ABSENT;
	const struct format *const *format = formats;
	while (!(*format)->claims ||
	       !(*format)->claims(reading->head.data, reading->head.data_bytes))
		format++;
	return read_as(*format, reading, err);
}

static bool is_web_page(const struct reading *reading)
{
	scoped_free char *head =
		xstrndup((const char *)reading->head.data, reading->head.data_bytes);
	const char *start = head + strspn(head, " \t\r\n");
	return !location_has_suffix(reading->location, ".html") &&
	       (strcasestr(start, "<!doctype html") == start ||
		strcasestr(start, "<html") == start);
}

/* A server cannot be asked whether something is a folder, so the likelier kind is tried first. */
static int read_unknown_url(struct reading *reading, struct error *err)
{
	if (reading->settings->block_bytes || reading->locations->count > 1)
		return read_file(reading, err);
	int result = read_folder(reading, err);
	if (result != FORMAT_ABSENT)
		return result;
	struct error as_file;
	result = reading_fetch_head(reading, &as_file) < 0 ? FORMAT_ABSENT : 0;
	if (result == 0 && is_web_page(reading))
		return error_input(
			err,
			"%s is a web page, such as a folder's listing; name an array in it, or pass --format bytes",
			reading->location);
	if (result == 0)
		result = read_file(reading, &as_file);
	/* Servers answer 403 or 404 for a folder; the complaint about its contents says more. */
	if (result < 0 || (result == FORMAT_ABSENT && as_file.status != EXIT_BAD_INPUT))
		*err = as_file;
	return result;
}

static int detect_and_read(struct reading *reading, struct error *err)
{
	const struct format *format = format_by_suffix(reading->location);
	struct stat info;
	if (reading->settings->format)
		return read_named(reading->settings->format, reading, err);
	if (location_is_remote(reading->location))
		return format ? read_as(format, reading, err) : read_unknown_url(reading, err);
	if (stat(location_path(reading->location), &info) < 0)
		return error_input(err, "cannot read %s: %m", reading->location);
	if (format)
		return read_as(format, reading, err);
	return S_ISDIR(info.st_mode) ? read_folder(reading, err) : read_file(reading, err);
}

int format_detect_and_read(struct reading *reading, struct error *err)
{
	return detect_and_read(reading, err) == 0 ? 0 : -1;
}
