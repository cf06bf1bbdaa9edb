#include "record/extents.h"

#include <sys/param.h>

static int in_order(const void *a, const void *b)
{
	const struct extent *left = a, *right = b;
	if (left->object != right->object)
		return left->object < right->object ? -1 : 1;
	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	return (left->access > right->access) - (left->access < right->access);
}

static uint64_t object_of(const struct access *access)
{
	return (uint64_t)access->object << 1 | (access->source == SOURCE_FILE);
}

static bool is_sorted(const struct extents *extents)
{
	for (size_t i = 1; i < extents->count; i++)
		if (in_order(&extents->items[i - 1], &extents->items[i]) > 0)
			return false;
	return true;
}

void extents_gather(struct extents *extents, const struct access_list *list,
		    enum extent_choice choice)
{
	scoped_map struct map last_writes = { 0 };
	array_each(access, list) {
		uint64_t object = object_of(access);
		if (choice == GOOD_READS && access->kind == ACCESS_WRITE && !access->failed)
			map_put(&last_writes, &object, sizeof object)->value = access;
	}
	array_each(access, list) {
		uint64_t object = object_of(access);
		const struct access *write = map_get(&last_writes, &object, sizeof object);
		int64_t end;
		if (access->kind != ACCESS_READ || access->offset < 0 || !access->bytes ||
		    __builtin_add_overflow(access->offset, access->bytes, &end) ||
		    (choice == GOOD_READS && !access_is_good_read(access)) ||
		    (write && write > access))
			continue;
		*array_push(extents) =
			(struct extent){ object, access->offset, end, UNKNOWN, access };
	}
	if (!is_sorted(extents))
		array_sort(extents, in_order);
	for (size_t i = 1; i < extents->count; i++) {
		const struct extent *last = &extents->items[i - 1];
		if (last->object == extents->items[i].object)
			extents->items[i].reached = MAX(last->end, last->reached);
	}
}

void extents_free(struct extents *extents)
{
	array_free(extents);
}
