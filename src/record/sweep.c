#include "record/sweep.h"

#include <math.h>

static void heap_push(struct sweep *sweep, struct sweep_end end)
{
	(void)array_push(&sweep->open);
	struct sweep_end *heap = sweep->open.items;
	size_t hole = sweep->open.count - 1;
	for (; hole && heap[(hole - 1) / 2].at > end.at; hole = (hole - 1) / 2)
		heap[hole] = heap[(hole - 1) / 2];
	heap[hole] = end;
}

static struct sweep_end heap_pop(struct sweep *sweep)
{
	size_t count = --sweep->open.count, hole = 0;
	struct sweep_end *heap = sweep->open.items, top = heap[0], last = heap[count];
	for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
		child += child + 1 < count && heap[child + 1].at < heap[child].at;
		if (heap[child].at >= last.at)
			break;
		heap[hole] = heap[child];
	}
	heap[hole] = last;
	return top;
}

static void advance(struct sweep *sweep, double to)
{
	if (sweep->open.count && to > sweep->at) {
		sweep->covered += to - sweep->at;
		if (sweep->on_stretch)
			sweep->on_stretch(sweep->user, sweep->at, to, (int64_t)sweep->open.count);
	}
	sweep->at = to;
}

static void end_until(struct sweep *sweep, double limit)
{
	while (sweep->open.count && sweep->open.items[0].at <= limit) {
		advance(sweep, sweep->open.items[0].at);
		size_t item = heap_pop(sweep).item;
		if (sweep->on_end)
			sweep->on_end(sweep->user, item);
	}
}

int64_t sweep_add(struct sweep *sweep, double from, double to, size_t item)
{
	end_until(sweep, from);
	advance(sweep, from);
	int64_t others = (int64_t)sweep->open.count;
	heap_push(sweep, (struct sweep_end){ to > from ? to : nextafter(from, INFINITY), item });
	if (others >= sweep->deepest)
		sweep->deepest = others + 1;
	return others;
}

void sweep_finish(struct sweep *sweep)
{
	end_until(sweep, INFINITY);
	array_free(&sweep->open);
}
