#include "capture/probe/byte_set.h"

#include <sys/param.h>

#define FEWEST_TO_PACK 256
#define PACKED_PER_UNSORTED 8 /* So that packing costs a constant time for each range. */

static void put_number(struct buffer *out, uint64_t number)
{
	char *start = buffer_reserve(out, 10), *next = start;
	for (; number >= 0x80; number >>= 7)
		*next++ = (char)(number | 0x80);
	*next++ = (char)number;
	buffer_set_length(out, out->length + (size_t)(next - start));
}

static int64_t take_number(const char **next)
{
	uint64_t number = 0;
	for (unsigned shift = 0;; shift += 7) {
		uint8_t byte = (uint8_t) * (*next)++;
		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return (int64_t)number;
	}
}

struct packer {
	struct buffer packed;
	size_t count;
	struct byte_span open;
	int64_t packed_end, total;
};

static void close_range_of(struct packer *packer)
{
	struct byte_span range = packer->open;
	if (range.start == range.end)
		return;
	put_number(&packer->packed, (uint64_t)(range.start - packer->packed_end));
	put_number(&packer->packed, (uint64_t)(range.end - range.start));
	packer->packed_end = range.end;
	packer->total += range.end - range.start;
	packer->count++;
}

/* In order of their starts. */
static void put_range(struct packer *packer, struct byte_span range)
{
	if (range.start <= packer->open.end) {
		packer->open.end = MAX(packer->open.end, range.end);
		return;
	}
	close_range_of(packer);
	packer->open = range;
}

static int by_start(const void *a, const void *b)
{
	const struct byte_span *left = a, *right = b;
	return (left->start > right->start) - (left->start < right->start);
}

/* Returns how many bytes the packed ranges then cover. */
static int64_t pack(struct byte_set *set)
{
	array_sort(&set->unsorted, by_start);
	struct packer packer = { 0 };
	const char *next = set->packed.data;
	struct byte_span old = { 0 };
	size_t merged = 0;
	for (size_t i = 0; i < set->packed_count; i++) {
		old.start = old.end + take_number(&next);
		old.end = old.start + take_number(&next);
		while (merged < set->unsorted.count &&
		       set->unsorted.items[merged].start < old.start)
			put_range(&packer, set->unsorted.items[merged++]);
		put_range(&packer, old);
	}
	while (merged < set->unsorted.count)
		put_range(&packer, set->unsorted.items[merged++]);
	close_range_of(&packer);
	array_free(&set->unsorted);
	buffer_free(&set->packed);
	set->packed = packer.packed;
	set->packed_count = packer.count;
	return packer.total;
}

void byte_set_add(struct byte_set *set, int64_t start, int64_t length)
{
	struct byte_span *latest = &set->latest;
	if (start >= latest->start && start <= latest->end) {
		latest->end = MAX(latest->end, start + length);
		return;
	}
	if (latest->start < latest->end)
		*array_push(&set->unsorted) = *latest;
	*latest = (struct byte_span){ start, start + length };
	if (set->unsorted.count >= MAX(FEWEST_TO_PACK, set->packed_count / PACKED_PER_UNSORTED))
		pack(set);
}

int64_t byte_set_count(struct byte_set *set)
{
	if (!set->unsorted.count && !set->packed_count)
		return set->latest.end - set->latest.start;
	*array_push(&set->unsorted) = set->latest;
	return pack(set);
}

size_t byte_set_memory_bytes(const struct byte_set *set)
{
	return set->packed.length + set->unsorted.count * sizeof *set->unsorted.items;
}

void byte_set_free(struct byte_set *set)
{
	array_free(&set->unsorted);
	buffer_free(&set->packed);
	*set = (struct byte_set){ 0 };
}
