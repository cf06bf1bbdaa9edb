#include "cases/native/hdf5/read.h"

#include <sys/param.h>

#include "base/files.h"
#include "base/mark.h"
#include "base/text.h"
#include "cases/native/hdf5/direct.h"
#include "cases/native/hdf5/download.h"
#include "cases/native/hdf5/index.h"
#include "cases/native/hdf5/json.h"
#include "cases/native/stores/location.h"
#include "cases/native/stream/stream.h"

static int open_file(struct hdf5_file *file, const struct reading *reading, const char *location,
		     struct error *err)
{
	const struct read_settings *settings = reading->settings;
	struct driver_settings driver = {
		settings->block_bytes,
		settings->stream.sink ? 0 : MAX(settings->stream.readahead, 0),
		.is_foreign = location_is_remote(reading->location),
	};
	return hdf5_file_open(file, location, reading->store, driver, err);
}

static struct dataset_settings choose_method(const struct read_settings *settings)
{
	const struct stream_settings *stream = &settings->stream;
	struct dataset_settings chosen = { METHOD_BEST, settings->chunk_cache_bytes,
					   stream->sink ? 0 : stream->batch_frames,
					   settings->limits };
	if (settings->method)
		chosen.method =
			text_equal(settings->method, "direct") ? METHOD_DIRECT : METHOD_LIBRARY;
	else if (stream->processes || chosen.cache_bytes >= 0 || chosen.batch_frames ||
		 settings->block_bytes)
		chosen.method = METHOD_LIBRARY;
	/* Workers are what runs side by side then; only a process is worth several threads. */
	if (stream->processes ? !chosen.limits.threads : stream->sink != NULL)
		chosen.limits.threads = 1;
	return chosen;
}

static int read_frames(void *user, const struct selection *selection, struct store *store,
		       uint8_t *out, struct error *err)
{
	return hdf5_dataset_read(user, selection, store, out, NULL, err);
}

static struct frame_source frames_of(struct hdf5_dataset *dataset)
{
	return (struct frame_source){ dataset->name, &dataset->source.array, read_frames,
				      hdf5_dataset_find, dataset };
}

struct dataset_reading {
	const struct reading *reading;
	struct hdf5_dataset *dataset;
};

static int read_selection(void *user, const struct selection *selection, uint8_t *result,
			  uint64_t *sum, struct error *err)
{
	const struct dataset_reading *work = user;
	const struct reading *reading = work->reading;
	struct frame_source source = frames_of(work->dataset);
	if (reading->settings->stream.processes && selection->rank)
		return read_in_processes(&source, selection, reading->settings, result, sum, err);
	return hdf5_dataset_read(work->dataset, selection, reading->store, result, sum, err);
}

static int measure_dataset(struct reading *reading, struct hdf5_file *file, const char *pattern,
			   struct error *err)
{
	scoped_strlist struct strlist paths = { 0 };
	scoped_hdf5_dataset struct hdf5_dataset dataset = { 0 };
	if (hdf5_file_find(file, pattern, &paths, err) < 0)
		return -1;
	if (paths.count > 1)
		return error_input(err, "'%s' matches %zu datasets; name one, or use --stream",
				   pattern, paths.count);
	if (hdf5_dataset_open(&dataset, file, *paths.items, choose_method(reading->settings), err) <
	    0)
		return -1;
	mark("info method %s", dataset.settings.method == METHOD_DIRECT ? "direct" : "library");
	return reading_measure(reading, &dataset.source.array, read_selection,
			       &(struct dataset_reading){ reading, &dataset }, err);
}

/* Reads every attribute too, as opening an NWB file does. */
static int walk_file(const struct reading *reading, struct hdf5_file *file, struct error *err)
{
	scoped_buffer struct buffer values = { 0 };
	struct contents contents = { 0 };
	if (hdf5_file_list(file, err) < 0)
		return -1;
	array_each(member, &file->members) {
		if (member->kind == MEMBER_LINK)
			continue;
		scoped_hid hid_t object = hdf5_member_open(file, member, err);
		values.length = 0;
		if (object < 0)
			return -1;
		if (hdf5_add_attributes(&values, file, object, &contents.attributes, err) < 0)
			return error_prefix(err, "cannot read '/%s' in %s", member->path,
					    file->location);
		++*(member->kind == MEMBER_GROUP ? &contents.groups : &contents.datasets);
	}
	contents_report(reading, contents, "opened");
	return 0;
}

static int index_file(const struct reading *reading, struct hdf5_file *file, struct error *err)
{
	const char *path = reading->settings->write_index, *url = reading->location;
	scoped_free char *absolute =
		location_is_remote(url) ? NULL : realpath(location_path(url), NULL);
	struct contents contents = { 0 };
	if (is_same_file(path, location_path(file->location)))
		return error_input(err, "the index would replace %s; give it another name", path);
	if (hdf5_write_index(file, absolute ? absolute : url, reading->store, path, &contents,
			     err) < 0)
		return -1;
	contents_report(reading, contents, "indexed");
	return 0;
}

struct streamed {
	struct hdf5_file *files;
	/* Each one's `user` is its dataset, and ours to free. */
	ARRAY(struct frame_source) sources;
};

static int open_for_stream(struct streamed *streamed, const struct reading *reading, size_t number,
			   struct error *err)
{
	struct hdf5_file *file = &streamed->files[number];
	scoped_strlist struct strlist paths = { 0 };
	if (open_file(file, reading, reading->locations->items[number], err) < 0 ||
	    hdf5_file_find(file, reading->settings->dataset, &paths, err) < 0)
		return -1;
	array_each(path, &paths) {
		struct hdf5_dataset *dataset = xmalloc(sizeof *dataset);
		int result = hdf5_dataset_open(dataset, file, *path,
					       choose_method(reading->settings), err);
		*array_push(&streamed->sources) = frames_of(dataset);
		if (result < 0)
			return -1;
	}
	return 0;
}

static int stream_files(const struct reading *reading, struct error *err)
{
	size_t count = reading->locations->count;
	struct streamed streamed = { xcalloc(count, sizeof *streamed.files) };
	int result = 0;
	for (size_t i = 0; result == 0 && i < count; i++)
		result = open_for_stream(&streamed, reading, i, err);
	if (result == 0)
		result = stream_frames(streamed.sources.items, streamed.sources.count,
				       reading->settings, err);
	array_each(source, &streamed.sources) {
		hdf5_dataset_close(source->user);
		free(source->user);
	}
	array_free(&streamed.sources);
	while (count)
		hdf5_file_close(&streamed.files[--count]);
	free(streamed.files);
	return result;
}

static void mark_version(void)
{
	unsigned major, minor, release;
	hdf5_start();
	H5get_libversion(&major, &minor, &release);
	mark("info libhdf5 %u.%u.%u", major, minor, release);
}

int hdf5_read(struct reading *reading, struct error *err)
{
	const struct read_settings *settings = reading->settings;
	scoped_hdf5_file struct hdf5_file file = { 0 };
	if (read_settings_check_hdf5(settings, reading->locations, err) < 0)
		return -1;
	mark_version();
	if (settings->stream.sink)
		return stream_files(reading, err);
	if ((settings->download && download_file(reading, settings->download, err) < 0) ||
	    open_file(&file, reading, settings->download ? settings->download : reading->location,
		      err) < 0)
		return -1;
	if (settings->write_index)
		return index_file(reading, &file, err);
	return settings->dataset ? measure_dataset(reading, &file, settings->dataset, err)
				 : walk_file(reading, &file, err);
}

int hdf5_read_linked(struct reading *reading, const char *location, const char *path,
		     struct error *err)
{
	scoped_hdf5_file struct hdf5_file file = { 0 };
	mark_version();
	return open_file(&file, reading, location, err) < 0
		       ? -1
		       : measure_dataset(reading, &file, path, err);
}
