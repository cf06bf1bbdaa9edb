/* Workers read batches of frames into the conveyor; the caller's thread paces and sends them. */
#include "cases/native/stream/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/mark.h"
#include "base/text.h"
#include "base/units.h"
#include "cases/native/stream/conveyor.h"
#include "cases/native/stream/sink.h"
#include "cases/native/stream/view.h"

#define USUAL_BATCH_BYTES (1 << 20)
#define MOST_USUAL_BATCH_BYTES (256 << 20)
#define LEAST_SEND_BYTES (64 << 10) /* Smaller frames go together, unless they are paced. */
#define LONGEST_S 1e9		    /* Of a schedule, to keep it within the clock's range. */

struct reel { /* The frames to read from one source. */
	const struct frame_source *source;
	struct selection selection;
	int64_t frames, first_batch;
};

struct stream {
	const struct stream_settings *settings;
	struct reel *reels;
	size_t reel_count;
	struct dtype dtype;
	int64_t frame_bytes, batch_frames, batches;
	int64_t frames_to_read, frames_to_send;
	struct view *views; /* One beside each slot; where open, it holds the batch instead. */
	int64_t view_count;

	struct sink *sink;
	int64_t sent, dry_count;
	int64_t began_ns, first_ns, last_sent_ns, longest_gap_ns;
};

static int plan_reel(struct stream *stream, struct reel *reel, const char *slice, struct error *err)
{
	const struct array *array = reel->source->array;
	const char *name = reel->source->name;
	if (!array->shape.rank)
		return error_input(err, "%s is a scalar, and has no frames to stream", name);
	if (selection_parse(&reel->selection, slice, &array->shape, err) < 0)
		return error_prefix(err, "%s", name);
	int64_t frame_bytes = selection_frame_bytes(&reel->selection, array->dtype.bytes);
	if (reel == stream->reels) {
		stream->frame_bytes = frame_bytes;
		stream->dtype = array->dtype;
	}
	if (!frame_bytes)
		return error_input(err, "the frames of %s are empty; check --slice", name);
	if (frame_bytes != stream->frame_bytes || array->dtype.kind != stream->dtype.kind ||
	    array->dtype.bytes != stream->dtype.bytes)
		return error_input(err, "the frames of %s differ in size or type from those of %s",
				   name, stream->reels->source->name);
	return 0;
}

/* Whole chunks, so that none is decoded twice, and enough of them to be worth a read. */
static int64_t usual_batch_frames(const struct stream *stream)
{
	int64_t deep = stream->reels->source->array->chunks.size[0];
	int64_t bytes = MAX(stream->frame_bytes, 1);
	int64_t frames = roundup(MAX(USUAL_BATCH_BYTES / bytes, 1), deep);
	return MAX(MIN(frames, MOST_USUAL_BATCH_BYTES / bytes), 1);
}

static int plan_batches(struct stream *stream, struct error *err)
{
	const struct stream_settings *settings = stream->settings;
	int64_t wanted = settings->frames ? settings->frames : MAX_ARRAY_BYTES, all = 0, most = 0;
	int64_t batch =
		settings->batch_frames ? settings->batch_frames : usual_batch_frames(stream);
	if (settings->loop_frames)
		wanted = MIN(wanted, settings->loop_frames);
	for (struct reel *reel = stream->reels; reel < stream->reels + stream->reel_count; reel++) {
		reel->frames = MIN(reel->selection.axes->count, wanted - stream->frames_to_read);
		reel->first_batch = stream->batches;
		stream->batches += reel->frames ? (reel->frames - 1) / batch + 1 : 0;
		stream->frames_to_read += reel->frames;
		all = MIN(all + reel->selection.axes->count, MAX_ARRAY_BYTES);
		most = MAX(most, reel->frames);
	}
	stream->batch_frames = MIN(batch, most);
	stream->frames_to_send = !settings->loop_frames ? stream->frames_to_read
				 : settings->frames	? settings->frames
							: all;
	return all ? 0 : error_input(err, "there are no frames to stream; check --slice");
}

/* A reel with no frames has the same first batch as the next, so this takes the last that fits. */
static const struct reel *reel_of(const struct stream *stream, int64_t batch)
{
	size_t low = 0, high = stream->reel_count;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		*(stream->reels[middle].first_batch <= batch ? &low : &high) = middle;
	}
	return &stream->reels[low];
}

static struct span span_of_batch(const struct stream *stream, int64_t batch)
{
	const struct reel *reel = reel_of(stream, batch);
	struct span span = reel->selection.axes[0];
	int64_t before = (batch - reel->first_batch) * stream->batch_frames;
	int64_t count = MIN(stream->batch_frames, reel->frames - before);
	span.start += (span.reversed ? span.count - before - count : before) * span.step;
	span.count = count;
	return span;
}

static bool view_batch(const struct stream *stream, int64_t batch,
		       const struct selection *selection, struct store *store)
{
	const struct frame_source *source = reel_of(stream, batch)->source;
	struct view *view = &stream->views[batch % stream->view_count];
	scoped_buffer struct buffer path = { 0 };
	int64_t offset;
	view_close(view);
	return source->find(source->user, selection, store, &path, &offset) &&
	       view_open(view, path.data, offset, selection->axes->count * stream->frame_bytes);
}

static int read_batch(void *user, int64_t batch, struct store *store, uint8_t *out,
		      struct error *err)
{
	const struct stream *stream = user;
	const struct reel *reel = reel_of(stream, batch);
	struct selection selection = reel->selection;
	selection.axes[0] = span_of_batch(stream, batch);
	if (stream->views && view_batch(stream, batch, &selection, store))
		return 0;
	return reel->source->read(reel->source->user, &selection, store, out, err);
}

/* The schedule is fixed from the first frame, so a late frame does not delay those after it. */
static void wait_until_due(const struct stream *stream)
{
	double rate_hz = stream->settings->rate_hz;
	if (rate_hz > 0 && stream->sent)
		clock_sleep_until(stream->first_ns +
				  ns_from_seconds(MIN((double)stream->sent / rate_hz, LONGEST_S)));
}

static int sink_failed(const struct stream *stream, struct error *err)
{
	if (errno != EPIPE && errno != ECONNRESET)
		return error_system(err, "cannot send to %s: %m",
				    stream->sink->is_socket ? stream->sink->name
							    : "standard output");
	return error_system(err, "the consumer disconnected when %s of %s frames had been sent",
			    format_count(stream->sent).text,
			    format_count(stream->frames_to_send).text);
}

static int send_frames(struct stream *stream, const uint8_t *frames, int64_t count,
		       struct error *err)
{
	int64_t bytes = stream->frame_bytes;
	int64_t together = stream->settings->rate_hz > 0 ? 1 : howmany(LEAST_SEND_BYTES, bytes);
	for (int64_t done = 0, some; done < count; done += some) {
		some = MIN(together, count - done);
		wait_until_due(stream);
		if (!stream->sent)
			stream->first_ns = clock_now_ns();
		struct bytes items = { frames + done * bytes, (size_t)(some * bytes) };
		if (sink_send(stream->sink, items, stream->dtype.bytes) < 0)
			return sink_failed(stream, err);
		int64_t now_ns = clock_now_ns();
		if (stream->sent)
			stream->longest_gap_ns =
				MAX(stream->longest_gap_ns, now_ns - stream->last_sent_ns);
		stream->last_sent_ns = now_ns;
		stream->sent += some;
	}
	return 0;
}

static void begin_phase_read(struct stream *stream)
{
	mark("phase read");
	stream->began_ns = clock_now_ns();
}

static int send_as_read(struct stream *stream, struct conveyor *conveyor, struct error *err)
{
	for (int64_t batch = 0; batch < stream->batches; batch++) {
		bool waited;
		wait_until_due(stream); /* The queue is dry only if a frame is due. */
		const uint8_t *frames = conveyor_take(conveyor, &waited, err);
		if (frames && stream->views && stream->views[batch % stream->view_count].data)
			frames = stream->views[batch % stream->view_count].data;
		if (!frames ||
		    send_frames(stream, frames, span_of_batch(stream, batch).count, err) < 0)
			return -1;
		stream->dry_count += waited && batch;
		conveyor_give_back(conveyor);
	}
	return 0;
}

static int send_from_memory(struct stream *stream, struct conveyor *conveyor, struct error *err)
{
	const uint8_t *first = NULL;
	for (int64_t batch = 0; batch < stream->batches; batch++) {
		const uint8_t *frames = conveyor_take(conveyor, &(bool){ false }, err);
		if (!frames)
			return -1;
		first = first ? first : frames;
	}
	begin_phase_read(stream);
	for (int64_t batch = 0; stream->sent < stream->frames_to_send;
	     batch = (batch + 1) % stream->batches) {
		int64_t count = MIN(span_of_batch(stream, batch).count,
				    stream->frames_to_send - stream->sent);
		if (send_frames(stream, first + batch * stream->batch_frames * stream->frame_bytes,
				count, err) < 0)
			return -1;
	}
	return 0;
}

static void report(const struct stream *stream)
{
	double seconds = seconds_from_ns(clock_now_ns() - stream->began_ns);
	double frames = (double)stream->sent, bytes = frames * (double)stream->frame_bytes;
	double gap_s = seconds_from_ns(stream->longest_gap_ns);
	mark("phase exit");
	mark("metric useful_bytes %.0f", bytes);
	mark("metric frames %" PRId64, stream->sent);
	mark("metric frames_per_s %.6g", frames / seconds);
	mark("metric gb_per_s %.6g", bytes / seconds / 1e9);
	mark("metric longest_gap_s %.9f", gap_s);
	mark("metric queue_dry %" PRId64, stream->dry_count);
	fprintf(text_equal(stream->sink->name, "-") ? stderr : stdout,
		"%s frame%s, %s in %s: %s frames/s, %s GB/s; longest gap %s; queue ran dry %s time%s\n",
		format_count(stream->sent).text, plural(stream->sent), format_bytes(bytes).text,
		format_seconds(seconds).text, format_number(frames / seconds).text,
		format_number(bytes / seconds / 1e9).text, format_seconds(gap_s).text,
		format_count(stream->dry_count).text, plural(stream->dry_count));
	if (stream->sink->fd >= 0)
		return;
	mark("checksum %016" PRIx64, stream->sink->sum);
	printf("sum64=%016" PRIx64 "\n", stream->sink->sum);
}

static struct conveyor_plan plan_conveyor(struct stream *stream,
					  const struct read_settings *settings)
{
	const struct stream_settings *own = stream->settings;
	int64_t workers = own->processes	     ? own->processes
			  : settings->limits.threads ? settings->limits.threads
						     : pipeline_default_threads();
	int64_t ahead = own->readahead < 0 ? 2 * workers : own->readahead;
	return (struct conveyor_plan){
		.items = stream->batches,
		.workers = workers,
		.slots = own->loop_frames ? stream->batches : ahead + 1,
		.slot_bytes = stream->batch_frames * stream->frame_bytes,
		.forks = own->processes > 0,
		.store_settings = &settings->store,
		.make = read_batch,
		.user = stream,
	};
}

static int run_conveyor(struct stream *stream, const struct conveyor_plan *plan, struct error *err)
{
	bool loops = stream->settings->loop_frames > 0;
	if (loops)
		mark("phase load");
	else
		begin_phase_read(stream);
	scoped_conveyor struct conveyor *conveyor = conveyor_start(plan, err);
	if (!conveyor || (loops ? send_from_memory : send_as_read)(stream, conveyor, err) < 0)
		return -1;
	if (sink_drain(stream->sink) < 0)
		return sink_failed(stream, err);
	wait_until_due(stream); /* The last frame has its period too, or the rate reads too high. */
	report(stream);
	return 0;
}

int stream_frames(const struct frame_source *sources, size_t count,
		  const struct read_settings *settings, struct error *err)
{
	scoped_free struct reel *reels = xcalloc(count, sizeof *reels);
	scoped_sink struct sink sink = { .fd = -1 };
	struct stream stream = { &settings->stream, reels, count, .sink = &sink };
	for (size_t i = 0; i < count; i++) {
		reels[i].source = &sources[i];
		if (plan_reel(&stream, &reels[i], settings->slice, err) < 0)
			return -1;
	}
	if (plan_batches(&stream, err) < 0 || sink_open(&sink, settings->stream.sink, err) < 0)
		return -1;
	struct conveyor_plan plan = plan_conveyor(&stream, settings);
	if (!settings->stream.loop_frames && !plan.forks) {
		stream.view_count = MIN(plan.slots, plan.items);
		stream.views = xcalloc((size_t)stream.view_count, sizeof *stream.views);
	}
	int result = run_conveyor(&stream, &plan, err);
	while (stream.view_count)
		view_close(&stream.views[--stream.view_count]);
	free(stream.views);
	return result;
}
