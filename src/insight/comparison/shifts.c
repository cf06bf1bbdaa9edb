/* Where the time that B gained or lost is: in which activity, in which library, at which line. */
#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "insight/comparison/steps.h"
#include "record/activity.h"
#include "record/profile_rows.h"

struct shift {
	double seconds[SIDE_COUNT]; /* NAN where a side has no such line. */
	double share;		    /* Of the change in time; 0 if there is no shift. */
	const char *name;
};

static void keep_larger(struct shift *largest, const struct result typical[SIDE_COUNT],
			struct shift shift)
{
	shift.share = share_of_change(typical, fmax(shift.seconds[SIDE_B], 0) -
						       fmax(shift.seconds[SIDE_A], 0));
	if (shift.share >= NOTABLE_SHARE && shift.share > largest->share)
		*largest = shift;
}

bool activities_are_comparable(const struct result typical[SIDE_COUNT])
{
	const struct result *a = &typical[SIDE_A], *b = &typical[SIDE_B];
	/* Without a ledger, the network's time and start-up go under other names. */
	return a->time_spent.count && b->time_spent.count && !a->attribution == !b->attribution;
}

static struct shift activity_shift(const struct result typical[SIDE_COUNT])
{
	struct shift largest = { 0 };
	for (enum activity each = 0; activities_are_comparable(typical) && each < ACTIVITY_COUNT;
	     each++)
		keep_larger(
			&largest, typical,
			(struct shift){ { result_activity_s(&typical[SIDE_A], each),
					  result_activity_s(&typical[SIDE_B], each) },
					.name = each == ACTIVITY_STARTUP
							? "starting up"
							: activity_words(each, &typical[SIDE_B]) });
	return largest;
}

static struct shift library_shift(const struct result typical[SIDE_COUNT], int slow)
{
	struct shift largest = { 0 };
	if (typical[slow].cpu_samples < PROFILE_FEWEST_SAMPLES || !typical[!slow].cpu_sampler)
		return largest;
	array_each(row, &typical[slow].profile) {
		if (!text_equal(row->kind, PROFILE_LIBRARY))
			continue;
		const struct profile_row *other =
			result_profile_row(&typical[!slow], PROFILE_LIBRARY, row->name);
		struct shift shift = { .name = row->name };
		shift.seconds[slow] = row->seconds;
		shift.seconds[!slow] = other ? other->seconds : 0;
		keep_larger(&largest, typical, shift);
	}
	return largest;
}

/* An edit moves the lines below it, so a line is known first by its text, and then by its place. */
static const struct profile_row *same_line(const struct result *result,
					   const struct profile_row *line)
{
	const struct profile_row *at_place = result_profile_row(result, PROFILE_LINE, line->name);
	if (!line->source || (at_place && text_equal(at_place->source, line->source)))
		return at_place;
	array_each(row, &result->profile)
		if (text_equal(row->kind, PROFILE_LINE) && text_equal(row->source, line->source))
			return row;
	return at_place;
}

static struct shift line_shift(const struct result typical[SIDE_COUNT], int slow)
{
	struct shift largest = { 0 };
	if (typical[slow].profile_samples < PROFILE_FEWEST_SAMPLES ||
	    typical[!slow].profile_samples == UNKNOWN)
		return largest;
	array_each(row, &typical[slow].profile) {
		if (!text_equal(row->kind, PROFILE_LINE))
			continue;
		const struct profile_row *other = same_line(&typical[!slow], row);
		struct shift shift = { .name = row->name };
		shift.seconds[slow] = row->seconds;
		shift.seconds[!slow] = other ? other->seconds : NAN;
		keep_larger(&largest, typical, shift);
	}
	return largest;
}

static void add_change(struct buffer *text, const char *what, const char *name, struct shift shift)
{
	buffer_printf(text, "%s%s %s went from %s to %s.", text->length ? " " : "", what, name,
		      format_seconds(shift.seconds[SIDE_A]).text,
		      format_seconds(shift.seconds[SIDE_B]).text);
}

void explain_shifts(const struct result typical[SIDE_COUNT], int slow, struct buffer *text)
{
	struct shift activity = activity_shift(typical), library = library_shift(typical, slow),
		     line = line_shift(typical, slow);
	if (activity.share)
		add_change(text, text->length ? "The time spent" : "the time spent", activity.name,
			   activity);
	if (library.share)
		add_change(text, "CPU time in", library.name, library);
	if (!line.share)
		return;
	scoped_free char *place = site_place(line.name);
	if (isnan(line.seconds[!slow]))
		buffer_printf(text,
			      "%s%s spends %s at %s, while the profile of %s shows no time there.",
			      text->length ? " " : "", side_name(slow),
			      format_seconds(line.seconds[slow]).text, place, side_name(!slow));
	else
		add_change(text, text->length ? "The time at" : "the time at", place, line);
}
