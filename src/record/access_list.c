#include "record/access_list.h"

#include <sys/param.h>

#include "record/sweep.h"

/* `unmended` leads from what was asked for to the index, plus 1, of the access that last failed. */
static void link_attempt(struct access_list *list, struct map *unmended,
			 const struct access *access, bool kept)
{
	uint64_t key[] = { (uintptr_t)access->request->method, (uint64_t)access->object,
			   (uintptr_t)access->request->range };
	size_t earlier = (size_t)map_get(unmended, key, sizeof key);
	if (earlier && list->items[earlier - 1].end_s <= access->start_s) {
		list->items[earlier - 1].retry_s = access->start_s;
		map_remove(unmended, key, sizeof key);
	}
	if (access->failed && kept)
		map_put(unmended, key, sizeof key)->value = (void *)(list->count + 1);
}

struct sharing {
	struct access_list *list;
	double each_s; /* The share of an access that had been in flight from the start. */
	int64_t bytes; /* Of those in flight. */
};

static void share_stretch(void *user, double from_s, double to_s, int64_t depth)
{
	struct sharing *sharing = user;
	sharing->each_s += (to_s - from_s) / (double)depth;
}

static void end_share(void *user, size_t index)
{
	struct sharing *sharing = user;
	sharing->list->items[index].share_s += sharing->each_s;
	sharing->bytes -= sharing->list->items[index].bytes;
}

static void share_time(struct access_list *list)
{
	struct sharing sharing = { list };
	struct sweep sweep = { share_stretch, end_share, &sharing };
	double summed_s = 0;
	for (size_t i = 0; i < list->count; i++) {
		struct access *access = &list->items[i];
		bool first = !sweep_add(&sweep, access->start_s, access->end_s, i);
		access->alone =
			first && (i + 1 == list->count || access[1].start_s >= access->end_s);
		access->share_s = -sharing.each_s;
		sharing.bytes += access->bytes;
		list->peak_bytes = MAX(list->peak_bytes, sharing.bytes);
		summed_s += access->end_s - access->start_s;
	}
	sweep_finish(&sweep);
	list->in_flight_s = sweep.covered;
	list->concurrency = summed_s > 0 ? summed_s / sweep.covered : NAN;
}

void access_list_gather(struct access_list *list, const struct result *result,
			enum access_source sources)
{
	scoped_map struct map unmended = { 0 };
	struct access_cursor cursor = { result, sources };
	struct access access;
	*list = (struct access_list){ 0 };
	while (access_next(&cursor, &access)) {
		bool kept = access_is_measured(&access, result);
		if (access.request)
			link_attempt(list, &unmended, &access, kept);
		if (!kept)
			continue;
		*array_push(list) = access;
		list->bytes_read += access.kind == ACCESS_WRITE ? 0 : access.bytes;
	}
	share_time(list);
}

void access_list_free(struct access_list *list)
{
	array_free(list);
}
