/* netbench-read: the native reader. */
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/redact.h"
#include "base/text.h"
#include "cases/native/formats/format.h"
#include "cases/native/map/map.h"
#include "cases/native/read/replay.h"
#include "cases/native/read/versions.h"
#include "cases/native/stores/location.h"

static int check_usage(const struct read_settings *settings, const struct strlist *locations,
		       struct error *err)
{
	bool has_list = settings->replay || settings->map;
	if (has_list && locations->count)
		return error_input(err, "--%s takes its URLs from the file, not '%s'",
				   settings->map ? "map" : "replay", locations->items[0]);
	if (!has_list && !locations->count)
		return error_input(err, "an argument is missing; use: netbench read PATH_OR_URL");
	if (settings->output && !text_equal(settings->mode, "all"))
		return error_input(
			err,
			"--mode chunks does not keep the data, so it cannot be used with --output; leave out one of them");
	array_each(location, locations)
		if (settings->output && is_same_file(settings->output, location_path(*location)))
			return error_input(err, "%s is being read; give --output another file",
					   settings->output);
	if (settings->limits.concurrency > MAX_CONCURRENCY)
		return error_input(err, "--concurrency takes at most %d", MAX_CONCURRENCY);
	if (settings->limits.threads > MAX_THREADS)
		return error_input(err, "--threads takes at most %d", MAX_THREADS);
	return 0;
}

/* Each request in flight may need a socket. */
static void allow_many_files(void)
{
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static int run(const struct read_settings *settings, const struct strlist *locations,
	       struct error *err)
{
	struct store_settings store = settings->store;
	store.signs_urls = settings->replay != NULL;
	struct reading reading = { settings, locations->count ? locations->items[0] : NULL,
				   locations, store_new(&store) };
	allow_many_files();
	mark_library_versions();
	reading_mark_opening(&reading, "open");
	reading.began_ns = clock_now_ns();
	int result = settings->replay ? replay_requests(settings->replay, reading.store,
							settings->limits.concurrency, err)
				      : format_detect_and_read(&reading, err);
	store_request_free(&reading.head);
	store_free(reading.store);
	if (result == 0 && fflush(stdout) != 0)
		return error_system(err, "cannot write the result: %m");
	return result;
}

int main(int argc, char **argv)
{
	struct read_settings settings = read_defaults;
	scoped_arguments struct arguments arguments = { 0 };
	struct error err;
	(void)argc;
	redact_remember_environment(environ);
	if (options_parse(&read_usage, argv, &settings, &arguments, &err) < 0 ||
	    check_usage(&settings, &arguments.words, &err) < 0 ||
	    (settings.map ? map_reads(&settings, &err) : run(&settings, &arguments.words, &err)) <
		    0)
		return error_print(&err);
	return EXIT_OK;
}
