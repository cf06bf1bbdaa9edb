/* The list of samplers, and the calls that go to each in turn. sampler.h describes them. */
#include <sys/param.h>

#include "base/clock.h"
#include "run/sampler.h"

#define FIRST_SAMPLE_NS (2 * NS_PER_MS)
#define GRID_NS (10 * NS_PER_MS)
#define LONGEST_REST_NS (90 * NS_PER_MS)
#define PART(member) offsetof(struct run_parts, member)

static const struct {
	const struct sampler *sampler;
	size_t part;
} table[] = {
	{ &cpu_sampler, PART(cpu) },	     { &memory_sampler, PART(memory) },
	{ &scheduler_sampler, PART(time) },  { &timeout_sampler },
	{ &profile_sampler, PART(profile) },
};

struct started {
	const struct sampler *sampler;
	size_t part;
	void *state;
	int64_t due_ns;
};

struct samplers {
	const struct live_run *live;
	ARRAY(struct started) started;
};

bool live_run_is_measuring(const struct live_run *live)
{
	return !live->run->measure || marks_last_span(live->marks)->phase == live->marks->measured;
}

int64_t sampler_due_after(int64_t rest_ns)
{
	return ((clock_now_ns() + MIN(MAX(rest_ns, GRID_NS / 2), LONGEST_REST_NS)) / GRID_NS + 1) *
	       GRID_NS;
}

struct samplers *samplers_start(struct live_run *live)
{
	struct samplers *samplers = xcalloc(1, sizeof *samplers);
	samplers->live = live;
	for (size_t i = 0; i < ARRAY_LENGTH(table); i++) {
		void *state = table[i].sampler->start(live);
		if (state)
			*array_push(&samplers->started) =
				(struct started){ table[i].sampler, table[i].part, state };
	}
	return samplers;
}

int64_t samplers_sample(struct samplers *samplers)
{
	int64_t next_ns = INT64_MAX;
	array_each(each, &samplers->started) {
		if (!each->sampler->sample)
			continue;
		each->due_ns = MAX(each->due_ns, samplers->live->zero_ns + FIRST_SAMPLE_NS);
		if (clock_now_ns() >= each->due_ns)
			each->due_ns = each->sampler->sample(each->state);
		next_ns = MIN(next_ns, each->due_ns);
	}
	return next_ns;
}

void samplers_note_spans(struct samplers *samplers)
{
	array_each(each, &samplers->started)
		if (each->sampler->note_spans)
			each->sampler->note_spans(each->state);
}

/* The latest, or 0 if there is none: no mark starts the first span. */
static size_t span_starting_at(const struct marks_report *marks, double start_s)
{
	size_t span = marks->spans.count - 1;
	while (span && marks->spans.items[span].start_s > start_s)
		span--;
	return marks->spans.items[span].start_s == start_s ? span : 0;
}

void samplers_peek(struct samplers *samplers, double start_s, double end_s, struct figures *figures)
{
	size_t first = span_starting_at(samplers->live->marks, start_s);
	size_t end = span_starting_at(samplers->live->marks, end_s);
	array_each(each, &samplers->started)
		if (first && end > first && each->sampler->peek)
			each->sampler->peek(each->state, first, end, figures);
}

void samplers_stop(struct samplers *samplers, enum ending ending)
{
	array_each(each, &samplers->started)
		if (each->sampler->stop)
			each->sampler->stop(each->state, ending);
}

void samplers_finish(struct samplers *samplers, const struct run_timeline *timeline,
		     struct run_parts *parts)
{
	array_each(each, &samplers->started)
		if (each->sampler->finish)
			each->sampler->finish(each->state, timeline, parts,
					      (char *)parts + each->part);
	array_free(&samplers->started);
	free(samplers);
}
