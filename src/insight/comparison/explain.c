/* A few sentences on what B does differently from A. */
#include "base/buffer.h"
#include "base/text.h"
#include "base/units.h"
#include "insight/comparison/digest.h"
#include "insight/comparison/steps.h"

#define NOTABLE_COUNT_RATIO 1.1
#define NOTABLE_RATIO 1.5  /* Of concurrency and of connections, which vary by themselves. */
#define DOMINANT_SHARE 0.8 /* Of the change in time, for CPU time to be the whole story. */
#define SAME_SHARE 0.95	   /* Of the requests, for the two sides to make "the same". */
#define LEAST_REQUESTS 4   /* For concurrency or connections to matter. */
#define ONE_AT_A_TIME 1.05 /* A mean concurrency below this. */
#define MOST_CAUSES 2
#define LEAST_FILE_CALLS 100 /* A smaller change in these costs no time to speak of. */
#define LEAST_FILE_BYTES 1e6

struct sides {
	const struct pair *pair;
	const struct result *typical;
	struct digest a, b;
	int direction;
};

/* 1 if `b` is that many times `a`, -1 if `a` is that many times `b`, else 0. */
static int trend(double a, double b, double ratio)
{
	return (b > a && b >= ratio * a) - (a > b && a >= ratio * b);
}

static double median_of(const struct pair *pair, int side, enum figure_id figure)
{
	return group_median(pair->groups[side], figure);
}

static int count_trend(const struct pair *pair, enum figure_id figure)
{
	return trend(median_of(pair, SIDE_A, figure), median_of(pair, SIDE_B, figure),
		     NOTABLE_COUNT_RATIO);
}

static const struct file_count {
	enum figure_id figure;
	const char *now, *before, *noun; /* Bytes have no noun. */
} file_counts[] = {
	{ FIGURE_FILE_BYTES_READ, "reads", "read" },
	{ FIGURE_FILE_BYTES_WRITTEN, "writes", "wrote" },
	{ FIGURE_FILE_READS, "makes", "made", "file read" },
	{ FIGURE_FILE_WRITES, "makes", "made", "file write" },
};

static int file_trend(const struct pair *pair, const struct file_count *count)
{
	double change =
		median_of(pair, SIDE_B, count->figure) - median_of(pair, SIDE_A, count->figure);
	bool large = fabs(change) >= (count->noun ? LEAST_FILE_CALLS : LEAST_FILE_BYTES);
	return large ? count_trend(pair, count->figure) : 0;
}

bool counts_differ(const struct pair *pair)
{
	for (size_t i = 0; i < ARRAY_LENGTH(file_counts); i++)
		if (file_trend(pair, &file_counts[i]))
			return true;
	return count_trend(pair, FIGURE_REQUESTS) || count_trend(pair, FIGURE_BODY_BYTES_DOWN);
}

static bool make_same_requests(const struct sides *sides)
{
	return (double)digest_shared_requests(&sides->a, &sides->b) >=
	       SAME_SHARE * fmax((double)sides->a.requests, (double)sides->b.requests);
}

/* A side that overlaps a few requests and then no more is still one at a time. */
static char *pace_of(const struct digest *digest)
{
	int64_t most = digest->result->figures.max_concurrency;
	if (most == 1 || digest->concurrency < ONE_AT_A_TIME)
		return xstrdup("one at a time");
	double mean = digest->concurrency;
	return xasprintf("with %s in flight on average (up to %s at once)",
			 format_number(mean < 10 ? round(mean * 10) / 10 : round(mean)).text,
			 format_count(most).text);
}

static char *explain_concurrency(const struct sides *sides)
{
	/* A client that is busy computing keeps fewer requests going: that is only a symptom. */
	double cpu_share = (sides->b.cpu_s - sides->a.cpu_s) / (sides->b.wall_s - sides->a.wall_s);
	if (cpu_share >= DOMINANT_SHARE && sides->a.concurrency >= ONE_AT_A_TIME &&
	    sides->b.concurrency >= ONE_AT_A_TIME)
		return NULL;
	if (!sides->direction || sides->a.requests < LEAST_REQUESTS ||
	    sides->b.requests < LEAST_REQUESTS ||
	    trend(sides->b.concurrency, sides->a.concurrency, NOTABLE_RATIO) != sides->direction)
		return NULL;
	scoped_free char *before = pace_of(&sides->a), *after = pace_of(&sides->b);
	if (make_same_requests(sides))
		return xasprintf("the same %s requests are now made %s, where A made them %s",
				 format_count((int64_t)sides->b.requests).text, after, before);
	return xasprintf("requests are now made %s, where A made them %s", after, before);
}

/* A count that moved against the time explains nothing; with the time unchanged, it is news. */
static bool agrees(const struct sides *sides, int moved)
{
	return moved && moved != -sides->direction;
}

static char *explain_requests(const struct sides *sides)
{
	if (!agrees(sides, count_trend(sides->pair, FIGURE_REQUESTS)))
		return NULL;
	int64_t count = llround(median_of(sides->pair, SIDE_B, FIGURE_REQUESTS));
	return xasprintf(
		"B makes %s request%s where A made %s", format_count(count).text, plural(count),
		format_count(llround(median_of(sides->pair, SIDE_A, FIGURE_REQUESTS))).text);
}

static char *explain_bytes(const struct sides *sides)
{
	if (!agrees(sides, count_trend(sides->pair, FIGURE_BODY_BYTES_DOWN)))
		return NULL;
	return xasprintf("B fetches %s where A fetched %s",
			 format_bytes(median_of(sides->pair, SIDE_B, FIGURE_BODY_BYTES_DOWN)).text,
			 format_bytes(median_of(sides->pair, SIDE_A, FIGURE_BODY_BYTES_DOWN)).text);
}

/* Only the first that moved: more bytes take more calls, which is no second cause. */
static char *explain_files(const struct sides *sides)
{
	for (size_t i = 0; i < ARRAY_LENGTH(file_counts); i++) {
		const struct file_count *count = &file_counts[i];
		if (!agrees(sides, file_trend(sides->pair, count)))
			continue;
		double before = median_of(sides->pair, SIDE_A, count->figure);
		double after = median_of(sides->pair, SIDE_B, count->figure);
		if (!count->noun)
			return xasprintf("B %s %s %s files where A %s %s", count->now,
					 format_bytes(after).text,
					 count->figure == FIGURE_FILE_BYTES_READ ? "from" : "to",
					 count->before, format_bytes(before).text);
		return xasprintf("B %s %s %s%s where A %s %s", count->now,
				 format_count(llround(after)).text, count->noun,
				 plural(llround(after)), count->before,
				 format_count(llround(before)).text);
	}
	return NULL;
}

/* Those beyond one for each request in flight. */
static double spare_connections(const struct digest *digest)
{
	const struct figures *figures = &digest->result->figures;
	return fmax((double)(figures->connections - figures->max_concurrency), LEAST_REQUESTS);
}

static char *explain_connections(const struct sides *sides)
{
	int64_t before = sides->a.result->figures.connections;
	int64_t after = sides->b.result->figures.connections;
	int moved =
		trend(spare_connections(&sides->a), spare_connections(&sides->b), NOTABLE_RATIO);
	if (before == UNKNOWN || after == UNKNOWN || !agrees(sides, moved) ||
	    trend((double)before, (double)after, NOTABLE_RATIO) != moved)
		return NULL;
	return xasprintf("B opens %s connection%s where A opened %s", format_count(after).text,
			 plural(after), format_count(before).text);
}

static bool accounts_for(const struct sides *sides, double added_s)
{
	return sides->direction && share_of_change(sides->typical, added_s) >= NOTABLE_SHARE;
}

static char *explain_waits(const struct sides *sides)
{
	double before_s = sides->a.least_wait_s, after_s = sides->b.least_wait_s;
	double rounds = fmin((double)sides->a.requests / sides->a.concurrency,
			     (double)sides->b.requests / sides->b.concurrency);
	if (!accounts_for(sides, (after_s - before_s) * rounds))
		return NULL;
	return xasprintf("a response takes %s to begin in B, and took %s in A",
			 format_seconds(after_s).text, format_seconds(before_s).text);
}

static char *explain_cpu(const struct sides *sides)
{
	if (!accounts_for(sides, sides->b.cpu_s - sides->a.cpu_s))
		return NULL;
	return xasprintf("B uses %s of CPU where A used %s", format_seconds(sides->b.cpu_s).text,
			 format_seconds(sides->a.cpu_s).text);
}

static char *explain_transfer(const struct sides *sides)
{
	double before_s = sides->a.receiving_s, after_s = sides->b.receiving_s;
	if (!(before_s > 0 && after_s > 0))
		return NULL;
	double before = (double)sides->a.bytes_read / before_s,
	       after = (double)sides->b.bytes_read / after_s;
	/* Time that goes to more bytes is not the rate's doing. */
	double bytes = fmin((double)sides->a.bytes_read, (double)sides->b.bytes_read);
	if (!accounts_for(sides, bytes / after - bytes / before) ||
	    trend(after, before, NOTABLE_COUNT_RATIO) != sides->direction)
		return NULL;
	return xasprintf("data arrives at %s/s in B, and arrived at %s/s in A",
			 format_bytes(after).text, format_bytes(before).text);
}

/* With every access in a row. The kernel's copying is in this time, and in the CPU's as well. */
static double file_time_s(const struct digest *digest)
{
	return digest->has_every_file_access ? digest->file_s : NAN;
}

static char *explain_file_time(const struct sides *sides)
{
	double before_s = file_time_s(&sides->a), after_s = file_time_s(&sides->b);
	if (!accounts_for(sides, after_s - before_s))
		return NULL;
	return xasprintf("B spends %s reading and writing files where A spent %s",
			 format_seconds(after_s).text, format_seconds(before_s).text);
}

/* NAN without CPU time. Computing may overlap requests, so this is the least it can be. */
static double idle_s(const struct digest *digest)
{
	double left_s = digest->wall_s - digest->in_flight_s - digest->file_s - digest->cpu_s;
	return left_s < 0 ? 0 : left_s;
}

/* For runs that were stored without their activities, which tell the same more exactly. */
static char *explain_idleness(const struct sides *sides)
{
	bool captured = sides->a.result->attribution;
	if (activities_are_comparable(sides->typical) ||
	    captured != (sides->b.result->attribution != NULL) ||
	    !accounts_for(sides, idle_s(&sides->b) - idle_s(&sides->a)))
		return NULL;
	return xasprintf("B spends %s %s where A spent %s", format_seconds(idle_s(&sides->b)).text,
			 captured ? "neither computing nor with a request in flight"
				  : "waiting rather than computing",
			 format_seconds(idle_s(&sides->a)).text);
}

/* Causes before their symptoms. Each gives a clause, or NULL. */
static char *(*const causes[])(const struct sides *sides) = {
	explain_concurrency, explain_requests, explain_bytes,	  explain_connections,
	explain_files,	     explain_waits,    explain_file_time, explain_cpu,
	explain_transfer,    explain_idleness,
};

static const char *caveat(const struct result typical[SIDE_COUNT])
{
	if (!typical[SIDE_A].requests_exact || !typical[SIDE_B].requests_exact)
		return " (an estimate: some traffic could not be read)";
	if (!typical[SIDE_A].files_exact || !typical[SIDE_B].files_exact)
		return " (an estimate: some file accesses could not be seen)";
	return "";
}

static void sides_free(struct sides *sides)
{
	digest_free(&sides->a);
	digest_free(&sides->b);
}

int explain_change(struct db *db, struct pair *pair, const struct result typical[SIDE_COUNT],
		   int direction, struct error *err)
{
	__attribute__((cleanup(sides_free))) struct sides sides = { .pair = pair,
								    .typical = typical,
								    .direction = direction };
	struct buffer sentence = { 0 };
	size_t found = 0;
	if (digest_load(&sides.a, db, &typical[SIDE_A], err) < 0 ||
	    digest_load(&sides.b, db, &typical[SIDE_B], err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_LENGTH(causes) && found < MOST_CAUSES; i++) {
		scoped_free char *clause = causes[i](&sides);
		if (clause)
			buffer_printf(&sentence, "%s%s", found++ ? "; also, " : "", clause);
	}
	if (found)
		buffer_printf(&sentence, "%s.", caveat(typical));
	if (direction)
		explain_shifts(typical, direction > 0 ? SIDE_B : SIDE_A, &sentence);
	pair->explanation = sentence.length ? buffer_take(&sentence) : NULL;
	return 0;
}
