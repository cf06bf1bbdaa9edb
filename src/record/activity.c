#include "record/activity.h"

#include "base/text.h"
#include "record/result.h"

#define NOTABLE_STARTUP_S 0.25

static const struct {
	const char *name, *words;
} activities[ACTIVITY_COUNT] = {
	[ACTIVITY_STARTUP] = { "startup", "start-up" },
	[ACTIVITY_COMPUTE] = { "compute", "computing" },
	[ACTIVITY_CORE_WAIT] = { "core-wait", "waiting for a core" },
	[ACTIVITY_CONNECT] = { "connect", "connecting" },
	[ACTIVITY_SEND] = { "send", "sending" },
	[ACTIVITY_SERVER_WAIT] = { "server-wait", "waiting for the server" },
	[ACTIVITY_RECEIVE] = { "receive", "receiving" },
	[ACTIVITY_FILE_IO] = { "file-io", "waiting for files" },
	[ACTIVITY_IDLE] = { "idle", "idle" },
};

const char *activity_name(enum activity activity)
{
	return activities[activity].name;
}

const char *activity_words(enum activity activity, const struct result *result)
{
	if (activity == ACTIVITY_IDLE && text_equal(result->attribution, "file"))
		return "between requests";
	if (activity == ACTIVITY_IDLE && result->requests_exact != 1)
		return "idle or on the network";
	return activities[activity].words;
}

double result_activity_s(const struct result *result, enum activity activity)
{
	array_each(row, &result->time_spent)
		if (text_equal(row->activity, activity_name(activity)))
			return row->seconds;
	return result->time_spent.count ? 0 : NAN;
}

enum activity result_longest_activity(const struct result *result)
{
	enum activity longest = ACTIVITY_COUNT;
	double longest_s = 0;
	for (enum activity each = ACTIVITY_STARTUP + 1; each < ACTIVITY_COUNT; each++)
		if (result_activity_s(result, each) > longest_s) {
			longest = each;
			longest_s = result_activity_s(result, each);
		}
	return longest;
}

double result_startup_s(const struct result *result)
{
	return fmax(result_activity_s(result, ACTIVITY_STARTUP), 0);
}

bool result_is_mostly_startup(const struct result *result)
{
	return result_startup_s(result) > fmax(result->figures.wall_s / 2, NOTABLE_STARTUP_S);
}

double result_wall_after_startup_s(const struct result *result)
{
	return result->figures.wall_s - result_startup_s(result);
}

double result_cpu_after_startup_s(const struct result *result)
{
	double cpu_s = result_figure(result, FIGURE_CPU_TIME);
	return cpu_s - fmin(fmax(result->startup_cpu_s, 0), cpu_s);
}

bool result_next_activity(const struct result *result, struct activity_span *span)
{
	const struct moment *moments = result->moments.items;
	if (span->next_moment == result->moments.count)
		return false;
	const char *name = moments[span->next_moment].activity;
	span->start_s = span->end_s;
	while (span->next_moment < result->moments.count &&
	       text_equal(moments[span->next_moment].activity, name))
		span->end_s = moments[span->next_moment++].time_s;
	for (span->activity = 0; span->activity < ACTIVITY_COUNT; span->activity++)
		if (text_equal(name, activity_name(span->activity)))
			return true;
	return false;
}
