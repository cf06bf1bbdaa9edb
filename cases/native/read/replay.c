#include "cases/native/read/replay.h"

#include <inttypes.h>
#include <semaphore.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/mark.h"
#include "base/text.h"
#include "base/units.h"
#include "cases/native/stores/location.h"

#define MOST_LIST_BYTES ((size_t)1 << 30)
#define DEFAULT_CONCURRENCY 64

struct recorded {
	struct store_range range;
	int64_t data_bytes; /* What it brought then; 0 if nothing, or not known. */
};

struct lane {
	struct store_request request; /* First, so that it leads to the rest. */
	const struct recorded *recorded;
};

/* Once the first requests are out, only the store's thread touches this. */
struct replay {
	struct store *store;
	ARRAY(struct recorded) recorded;
	size_t next;
	int64_t body_bytes;
	bool failed;
	struct error err;
	sem_t lane_ended;
};

static bool has_control_character(const char *text)
{
	while ((uint8_t)*text >= ' ')
		text++;
	return *text;
}

/* The ranges point into `text`. */
static int parse_list(struct replay *replay, const char *path, char *text, struct error *err)
{
	char *line;
	for (size_t number = 1; (line = strsep(&text, "\n")); number++) {
		if (text_ends_with(line, "\r"))
			line[strlen(line) - 1] = '\0';
		if (!*line)
			continue;
		const char *method = strsep(&line, "\t"), *url = strsep(&line, "\t");
		const char *range = strsep(&line, "\t");
		int64_t bytes = 0;
		if (!url || !location_is_http(url) || (range && has_control_character(range)) ||
		    (line && !parse_integer(line, &bytes)))
			return error_input(
				err,
				"%s:%zu: expected METHOD, an HTTP URL, RANGE and BYTES, separated by tabs",
				path, number);
		if (!text_equal(method, "GET") && !text_equal(method, "HEAD"))
			return error_input(err, "%s:%zu: only GET and HEAD are repeated, not '%s'",
					   path, number, method);
		*array_push(&replay->recorded) =
			(struct recorded){ { url, 0, STORE_TO_END, .keeps_redirect = !bytes,
					     .replay_method = method, .replay_range = range },
					   bytes };
	}
	return 0;
}

/* Half, because a listing or an API's answer differs a little each time. */
static void check_answer(struct lane *lane)
{
	struct store_request *request = &lane->request;
	if (request->failed || (int64_t)request->data_bytes >= lane->recorded->data_bytes / 2)
		return;
	request->failed = true;
	error_format(
		&request->err, EXIT_CANNOT,
		"%s gave %s of data, but %s in the original run; has it changed, or has access expired?",
		request->range.location, format_bytes((double)request->data_bytes).text,
		format_bytes((double)lane->recorded->data_bytes).text);
}

static void submit(struct replay *replay, struct lane *lane, size_t index)
{
	lane->recorded = &replay->recorded.items[index];
	lane->request.range = lane->recorded->range;
	store_submit(replay->store, &lane->request);
}

static void on_answer(struct store_request *request)
{
	struct lane *lane = (struct lane *)request;
	struct replay *replay = request->user;
	replay->body_bytes += (int64_t)request->data_bytes;
	check_answer(lane);
	if (request->failed && !replay->failed) {
		replay->failed = true;
		replay->err = request->err;
		store_cancel(replay->store);
	}
	if (replay->failed || replay->next == replay->recorded.count)
		sem_post(&replay->lane_ended);
	else
		submit(replay, lane, replay->next++);
}

static void run_lanes(struct replay *replay, size_t count)
{
	scoped_free struct lane *lanes = xcalloc(count, sizeof *lanes);
	sem_init(&replay->lane_ended, 0, 0);
	replay->next = count;
	for (size_t i = 0; i < count; i++) {
		lanes[i].request = (struct store_request){ .done = on_answer, .user = replay };
		submit(replay, &lanes[i], i);
	}
	while (count)
		count -= sem_wait(&replay->lane_ended) == 0;
	sem_destroy(&replay->lane_ended);
}

static int run_replay(struct replay *replay, int64_t concurrency, struct error *err)
{
	int64_t count = (int64_t)replay->recorded.count, began_ns = clock_now_ns();
	mark("phase read");
	run_lanes(replay, (size_t)MIN(concurrency ? concurrency : DEFAULT_CONCURRENCY, count));
	if (replay->failed) {
		*err = replay->err;
		return -1;
	}
	mark("phase exit");
	printf("%s request%s: %s in %s\n", format_count(count).text, plural(count),
	       format_bytes((double)replay->body_bytes).text,
	       format_seconds(seconds_from_ns(clock_now_ns() - began_ns)).text);
	return 0;
}

int replay_requests(const char *path, struct store *store, int64_t concurrency, struct error *err)
{
	scoped_buffer struct buffer text = { 0 };
	struct replay replay = { store };
	int result = read_user_file(path, MOST_LIST_BYTES, &text, err);
	if (result == 0)
		result = parse_list(&replay, path, text.data, err);
	if (result == 0)
		result = run_replay(&replay, concurrency, err);
	array_free(&replay.recorded);
	return result;
}
