#include "cases/native/array/selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/strlist.h"
#include "base/text.h"
#include "base/units.h"

#define SYNTAX "write an index or START:STOP[:STEP] for each axis, as in 0:100,:,5"

/* Leaves `value` alone if the text is empty. Beyond any shape, all numbers mean the same. */
static bool parse_bound(const char *text, int64_t *value)
{
	if (*text && !parse_integer(text, value))
		return false;
	*value = MAX(MIN(*value, 2 * MAX_ARRAY_BYTES), -2 * MAX_ARRAY_BYTES);
	return true;
}

static int out_of_range(const char *text, int axis, int64_t size, struct error *err)
{
	return error_input(err, "%s is out of range for axis %d, of size %" PRId64, text, axis,
			   size);
}

static int parse_span(struct span *span, const char *text, int axis, int64_t size,
		      struct error *err)
{
	scoped_strlist struct strlist parts = { 0 };
	strlist_split(&parts, text, ':');
	int64_t step = 1;
	if (!*text || parts.count > 3 || (parts.count == 3 && !parse_bound(parts.items[2], &step)))
		return error_input(err, SYNTAX);
	if (step == 0)
		return error_input(err, "a step cannot be 0");
	int64_t start = step > 0 ? 0 : -1, stop = step > 0 ? size : -size - 1;
	if (!parse_bound(parts.items[0], &start) ||
	    (parts.count > 1 && !parse_bound(parts.items[1], &stop)))
		return error_input(err, SYNTAX);
	start += start < 0 ? size : 0;
	stop += stop < 0 ? size : 0;
	if (parts.count == 1) {
		*span = (struct span){ start, 1, 1, .dropped = true };
		return start >= 0 && start < size ? 0 : out_of_range(text, axis, size, err);
	}
	int64_t low = step > 0 ? start : stop + 1, high = step > 0 ? stop : start + 1;
	/* NumPy would give nothing for a range wholly off the axis: a benchmark of nothing. */
	if (size && (low > size || high < 0 || (low == size && high > size)))
		return out_of_range(text, axis, size, err);
	low = MAX(low, 0);
	high = MIN(high, size);
	*span = (struct span){ low, imaxabs(step), .reversed = step < 0 };
	span->count = high > low ? (high - low - 1) / span->step + 1 : 0;
	if (span->reversed && span->count)
		span->start = high - 1 - (span->count - 1) * span->step;
	if (span->count <= 1)
		span->step = 1;
	return 0;
}

/* Drops the outer brackets, and the spaces that do not part two numbers. The caller frees it. */
static char *tidy(const char *text)
{
	char *bare = xcalloc(strlen(text) + 1, 1), *end = bare;
	for (; *text; text++)
		if (*text != ' ' ||
		    (end > bare && isdigit((uint8_t)end[-1]) && isdigit((uint8_t)text[1])))
			*end++ = *text;
	if (*bare == '[' && end[-1] == ']') {
		end[-1] = '\0';
		memmove(bare, bare + 1, (size_t)(end - bare - 1));
	}
	return bare;
}

static int parse_spans(struct selection *selection, const char *text, const struct shape *shape,
		       struct error *err)
{
	scoped_free char *bare = tidy(text);
	if (strchr(bare, '['))
		return error_input(err, "a list of indexes is not supported; " SYNTAX);
	if (text_ends_with(bare, ","))
		bare[strlen(bare) - 1] = '\0';
	scoped_strlist struct strlist parts = { 0 };
	if (*bare)
		strlist_split(&parts, bare, ',');
	bool may_skip = strlist_has(&parts, "...");
	if (parts.count - may_skip > (size_t)shape->rank)
		return error_input(err, "too many axes for an array of shape %s",
				   shape_format(shape).text);
	int axis = 0;
	for (size_t i = 0; i < parts.count; i++) {
		if (may_skip && strcmp(parts.items[i], "...") == 0) {
			axis += shape->rank - ((int)parts.count - 1);
			may_skip = false;
			continue;
		}
		if (parse_span(&selection->axes[axis], parts.items[i], axis, shape->size[axis],
			       err) < 0)
			return -1;
		axis++;
	}
	return 0;
}

int selection_parse(struct selection *selection, const char *text, const struct shape *shape,
		    struct error *err)
{
	selection->rank = shape->rank;
	for (int axis = 0; axis < shape->rank; axis++)
		selection->axes[axis] = (struct span){ 0, 1, shape->size[axis] };
	if (text && parse_spans(selection, text, shape, err) < 0)
		return error_prefix(err, "slice '%s'", text);
	return 0;
}

struct shape selection_shape(const struct selection *selection)
{
	struct shape shape = { 0 };
	for (int axis = 0; axis < selection->rank; axis++)
		if (!selection->axes[axis].dropped)
			shape.size[shape.rank++] = selection->axes[axis].count;
	return shape;
}

static int64_t count_before(const struct span *span, int64_t position)
{
	if (position <= span->start)
		return 0;
	return MIN((position - span->start - 1) / span->step + 1, span->count);
}

struct span span_within(const struct span *span, int64_t from, int64_t length, int64_t *first)
{
	struct span part = *span;
	*first = count_before(span, from);
	part.start += *first * span->step;
	part.count = count_before(span, from + length) - *first;
	return part;
}

bool chunk_walk_next(struct chunk_walk *walk)
{
	const struct selection *selection = walk->selection;
	if (!walk->begun) {
		for (int axis = 0; axis < selection->rank; axis++) {
			if (!selection->axes[axis].count)
				return false;
			walk->index[axis] = selection->axes[axis].start / walk->chunks->size[axis];
		}
		return walk->begun = true;
	}
	for (int axis = selection->rank - 1; axis >= 0; axis--) {
		const struct span *span = &selection->axes[axis];
		int64_t size = walk->chunks->size[axis];
		int64_t passed = count_before(span, (walk->index[axis] + 1) * size);
		bool more = passed < span->count;
		walk->index[axis] = (span->start + (more ? passed * span->step : 0)) / size;
		if (more)
			return true;
	}
	return false;
}
