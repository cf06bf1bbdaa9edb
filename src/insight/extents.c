#include "insight/extents.h"

static int in_order(const void *a, const void *b)
{
	const struct extent *left = a, *right = b;
	if (left->object != right->object)
		return left->object < right->object ? -1 : 1;
	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	return (left->call > right->call) - (left->call < right->call);
}

static int64_t first_byte(const struct call *call)
{
	if (call->failed || !call->bytes || !call_is(call, "GET") || call_is_listing(call))
		return UNKNOWN;
	if (call->request->http_status == 206)
		return call->request->range_start;
	bool whole = call->request->http_status == 200 && call_ignored_range_bytes(call) == UNKNOWN;
	return whole ? 0 : UNKNOWN;
}

void extents_gather(struct extents *extents, const struct evidence *evidence)
{
	array_each(call, &evidence->calls) {
		int64_t start = first_byte(call);
		if (start != UNKNOWN)
			*array_push(extents) =
				(struct extent){ call->object, start, start + call->bytes, UNKNOWN,
						 call };
	}
	array_sort(extents, in_order);
	for (size_t i = 1; i < extents->count; i++) {
		const struct extent *last = &extents->items[i - 1];
		if (last->object == extents->items[i].object)
			extents->items[i].reached =
				last->end > last->reached ? last->end : last->reached;
	}
}

void extents_free(struct extents *extents)
{
	array_free(extents);
}
