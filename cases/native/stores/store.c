#include "cases/native/stores/store.h"

#include <inttypes.h>
#include <semaphore.h>
#include <sys/param.h>

#include "base/files.h"
#include "base/map.h"
#include "base/redact.h"
#include "base/text.h"
#include "base/units.h"
#include "cases/native/stores/backend.h"
#include "cases/native/stores/location.h"

#define NAME_COLUMNS 400 /* Leaves room for the cause after a long signed URL. */

#define MOST_WHOLE_BYTES (INT64_C(1) << 31)

struct store {
	struct http_client *http;
	struct mirror *mirror;
	struct map wholes; /* From a location to the store_request that brought all of it. */
};

struct store *store_new(const struct store_settings *settings)
{
	struct store *store = xcalloc(1, sizeof *store);
	store->http = http_client_new(settings);
	store->mirror = settings->mirror;
	return store;
}

void store_free(struct store *store)
{
	if (!store)
		return;
	http_client_free(store->http);
	for (struct map_entry *entry = NULL; (entry = map_next(&store->wholes, entry));) {
		store_request_free(entry->value);
		free(entry->value);
	}
	map_free(&store->wholes);
	free(store);
}

void store_request_free(struct store_request *request)
{
	if (request->open_path)
		close_descriptor(&request->open_fd);
	free(take(request->open_path));
	pages_free(&request->memory);
}

struct store_extent request_extent(struct store_request *request, int64_t object_bytes)
{
	const struct store_range *range = &request->range;
	int64_t size = request->object_bytes = object_bytes;
	int64_t start = range->offset < 0 ? MAX(size + range->offset, 0) : MIN(range->offset, size);
	int64_t rest = size - start;
	return (struct store_extent){ start, range->length == STORE_TO_END
						     ? rest
						     : MIN(range->length, rest) };
}

int request_reserve(struct store_request *request, int64_t bytes)
{
	const struct store_range *range = &request->range;
	if (range->length == STORE_TO_END && bytes > range->most_bytes)
		return error_input(&request->err, "it is larger than the limit of %s",
				   format_bytes((double)range->most_bytes).text);
	/* The next chunk may be a little larger, and new memory is slow to touch. */
	size_t room = (size_t)bytes;
	room += request->memory.data ? 0 : MIN(room / 8, HUGE_PAGE_BYTES);
	if (!range->into &&
	    pages_reserve(&request->memory, room, request->data_bytes, &request->err) < 0)
		return -1;
	request->data = range->into ? range->into : request->memory.data;
	return 0;
}

static int check_answer(struct store_request *request)
{
	const struct store_range *range = &request->range;
	if (request->missing && !range->may_be_missing)
		return error_input(&request->err, location_is_remote(range->location)
							  ? "not found (HTTP 404)"
							  : "no such file");
	if (request->missing || range->may_be_short || range->replay_method ||
	    (int64_t)request->data_bytes >= range->length)
		return 0;
	return error_input(&request->err,
			   "it ends too soon: wanted %" PRId64 " bytes at offset %" PRId64
			   ", got %zu; is it truncated?",
			   range->length, range->offset, request->data_bytes);
}

void request_finish(struct store_request *request, int result)
{
	request->failed = result < 0 || check_answer(request) < 0;
	if (request->failed) {
		scoped_free char *redacted = redact_text(request->range.location);
		scoped_free char *name = text_shorten(redacted, NAME_COLUMNS);
		error_prepend(&request->err, "cannot read %s", name);
	}
	request->done(request);
}

static int copy_from(const struct store_request *whole, struct store_request *request)
{
	struct store_extent extent = request_extent(request, (int64_t)whole->data_bytes);
	if (request_reserve(request, extent.length) < 0)
		return -1;
	request->data_bytes = (size_t)extent.length;
	memcpy(request->data, whole->data + extent.offset, request->data_bytes);
	return 0;
}

void store_submit(struct store *store, struct store_request *request)
{
	const char *location = request->range.location;
	const struct store_request *whole = map_get(&store->wholes, location, strlen(location));
	request->failed = request->missing = false;
	request->data = NULL;
	request->data_bytes = 0;
	request->object_bytes = -1;
	if (!location_is_remote(request->range.location))
		request_finish(request, file_read(request));
	else if (whole)
		request_finish(request, copy_from(whole, request));
	else if (store->mirror)
		request_finish(request, mirrored_read(store->mirror, request));
	else if (request->range.length == 0) /* HTTP has no way to ask for nothing. */
		request_finish(request, request_reserve(request, 0));
	else
		http_client_submit(store->http, request);
}

int64_t store_useful_connections(struct store *store, double requests, int64_t bytes_each)
{
	return http_client_useful_connections(store->http, requests, bytes_each);
}

void store_cancel(struct store *store)
{
	http_client_cancel(store->http);
}

static void wake_reader(struct store_request *request)
{
	sem_post(request->user);
}

int store_read(struct store *store, struct store_range range, struct store_request *request,
	       struct error *err)
{
	sem_t done;
	sem_init(&done, 0, 0);
	request->range = range;
	request->done = wake_reader;
	request->user = &done;
	store_submit(store, request);
	while (sem_wait(&done) < 0)
		continue;
	sem_destroy(&done);
	request->user = NULL;
	if (!request->failed)
		return 0;
	*err = request->err;
	return -1;
}

int64_t store_keep_whole(struct store *store, const char *location, struct error *err)
{
	scoped_free struct store_request *whole = xcalloc(1, sizeof *whole);
	warn_user(
		"the server gives neither a size nor ranges for %s, so all of it is fetched; Google Cloud Storage does this for files stored with Content-Encoding: gzip",
		location);
	if (store_read(store, (struct store_range){ location, 0, STORE_TO_END, MOST_WHOLE_BYTES },
		       whole, err) < 0) {
		store_request_free(whole);
		return -1;
	}
	int64_t bytes = (int64_t)whole->data_bytes;
	map_put(&store->wholes, location, strlen(location))->value = take(whole);
	return bytes;
}
