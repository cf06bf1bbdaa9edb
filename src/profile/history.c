#include "profile/history.h"

#define MAX_LOOKS 4000000  /* And as many stretches. */
#define LONGEST_GAP_S 0.05 /* Between two looks that may speak for what lay between them. */
#define REQUESTS_LANE 0

struct look_range { /* Looks in a row that said the same. */
	uint32_t first, last;
	struct candidate candidate;
};

struct lane {
	struct look_range *items;
	size_t count, capacity;
};

static void add_to_lane(struct history *history, int64_t key, struct candidate candidate)
{
	if (!candidate.strength)
		return;
	struct map_entry *entry = map_put(&history->lanes, &key, sizeof key);
	if (!entry->value)
		entry->value = xcalloc(1, sizeof(struct lane));
	struct lane *lane = entry->value;
	uint32_t look = (uint32_t)history->looks.count - 1;
	struct look_range *latest = lane->count ? &lane->items[lane->count - 1] : NULL;
	if (latest && latest->last + 1 == look && latest->candidate.site == candidate.site &&
	    latest->candidate.strength == candidate.strength &&
	    latest->candidate.in_package == candidate.in_package) {
		latest->last = look;
		return;
	}
	*array_push(lane) = (struct look_range){ look, look, candidate };
	history->stretch_count++;
}

void history_add(struct history *history, const struct observed *observed, struct look look)
{
	if (history->looks.count >= MAX_LOOKS || history->stretch_count >= MAX_LOOKS)
		return;
	*array_push(&history->looks) = look;
	add_to_lane(history, REQUESTS_LANE, candidate_for_requests(observed));
	array_each(process, &observed->processes)
		add_to_lane(history, (*process)->pid, candidate_for_files(*process));
}

static size_t first_look_from(const struct history *history, double time_s)
{
	size_t low = 0, high = history->looks.count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (history->looks.items[middle].start_s < time_s)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* One past the last look that was over by then. */
static size_t end_of_looks_until(const struct history *history, double time_s)
{
	size_t end = first_look_from(history, time_s);
	return end && history->looks.items[end - 1].end_s > time_s ? end - 1 : end;
}

static struct candidate candidate_at(const struct lane *lane, size_t look)
{
	size_t low = 0, high = lane->count;
	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (lane->items[middle].last < look)
			low = middle + 1;
		else
			high = middle;
	}
	return low < lane->count && lane->items[low].first <= look ? lane->items[low].candidate
								   : (struct candidate){ 0 };
}

struct interval { /* A request or a file access. */
	int64_t lane;
	int64_t object; /* What is learnt of one access holds for the others of its object. */
	double start_s, end_s;
};

struct placing {
	const struct history *history;
	struct map reading, hiding; /* Sets of struct site_and_object. */
};

struct site_and_object {
	const struct site *site;
	int64_t object;
};

static void set_add(struct map *set, const struct site *site, int64_t object)
{
	map_put(set, &(struct site_and_object){ site, object }, sizeof(struct site_and_object))
		->value = set;
}

static bool set_has(const struct map *set, const struct site *site, int64_t object)
{
	return map_get(set, &(struct site_and_object){ site, object },
		       sizeof(struct site_and_object)) != NULL;
}

static const struct lane *lane_of(const struct placing *placing, struct interval interval)
{
	static const struct lane empty;
	const struct lane *lane =
		map_get(&placing->history->lanes, &interval.lane, sizeof interval.lane);
	return lane && interval.end_s >= interval.start_s ? lane : &empty;
}

static struct candidate caught_within(struct placing *placing, struct interval interval)
{
	enum { ENOUGH_LOOKS = 20 };
	const struct lane *lane = lane_of(placing, interval);
	size_t first = first_look_from(placing->history, interval.start_s);
	size_t end = end_of_looks_until(placing->history, interval.end_s);
	struct candidate all = { 0 };
	for (size_t look = first; look < end && look < first + ENOUGH_LOOKS; look++)
		all = candidate_combine(all, candidate_at(lane, look));
	if (!all.site)
		return all;
	set_add(&placing->reading, all.site, interval.object);
	const struct site *around = candidate_at(lane, end).site;
	if (first && end == first + 1 && around != all.site &&
	    around == candidate_at(lane, first - 1).site)
		set_add(&placing->hiding, around, interval.object);
	return all;
}

static struct site *agreed_around(const struct placing *placing, struct interval interval)
{
	const struct history *history = placing->history;
	const struct lane *lane = lane_of(placing, interval);
	size_t end_before = end_of_looks_until(history, interval.start_s);
	size_t after = first_look_from(history, interval.end_s);
	if (!lane->count || !end_before || after == history->looks.count ||
	    history->looks.items[after].start_s - history->looks.items[end_before - 1].end_s >
		    LONGEST_GAP_S + interval.end_s - interval.start_s)
		return NULL;
	struct candidate first = candidate_at(lane, end_before - 1);
	bool in_package = interval.lane != REQUESTS_LANE && first.in_package;
	for (size_t look = end_before; look <= after; look++) {
		struct candidate next = candidate_at(lane, look);
		if (next.site != first.site)
			return NULL;
		in_package &= next.in_package;
	}
	bool reads = in_package || set_has(&placing->reading, first.site, interval.object);
	return reads && !set_has(&placing->hiding, first.site, interval.object) ? first.site : NULL;
}

typedef struct interval interval_fn(const struct ledger *ledger, size_t index);

static void place(const struct history *history, const struct ledger *ledger, size_t count,
		  interval_fn *interval_of, struct site **sites)
{
	struct placing placing = { history };
	scoped_free bool *was_caught = xcalloc(count + 1, sizeof *was_caught);
	for (size_t i = 0; i < count; i++) {
		struct candidate candidate = caught_within(&placing, interval_of(ledger, i));
		sites[i] = candidate.site;
		was_caught[i] = candidate.strength != STRENGTH_NONE;
	}
	for (size_t i = 0; i < count; i++)
		if (!was_caught[i])
			sites[i] = agreed_around(&placing, interval_of(ledger, i));
	map_free(&placing.reading);
	map_free(&placing.hiding);
}

/* Until the answer begins: its body may be read at another line, or arrive unread. */
static struct interval request_interval(const struct ledger *ledger, size_t index)
{
	const struct request *request = &ledger->requests.items[index];
	return (struct interval){ REQUESTS_LANE, 0, request->start_s,
				  isnan(request->response_start_s) ? request->end_s
								   : request->response_start_s };
}

static struct interval file_interval(const struct ledger *ledger, size_t index)
{
	const struct file_access *access = &ledger->file_accesses.items[index];
	return (struct interval){ access->pid, access->file, access->start_s, access->end_s };
}

void history_place_requests(const struct history *history, const struct ledger *ledger,
			    struct site **sites)
{
	place(history, ledger, ledger->requests.count, request_interval, sites);
}

void history_place_file_accesses(const struct history *history, const struct ledger *ledger,
				 struct site **sites)
{
	place(history, ledger, ledger->file_accesses.count, file_interval, sites);
}

void history_free(struct history *history)
{
	for (struct map_entry *entry = NULL; (entry = map_next(&history->lanes, entry));) {
		struct lane *lane = entry->value;
		array_free(lane);
		free(lane);
	}
	map_free(&history->lanes);
	array_free(&history->looks);
}
