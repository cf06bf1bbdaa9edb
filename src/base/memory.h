/*
 * Allocation that does not return on failure, scope-bound cleanup and growable arrays.
 * Check a size that comes from outside against its limit before it gets here.
 */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "base/error.h"

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define NEVER_NULL __attribute__((returns_nonnull))

void *xmalloc(size_t bytes) NEVER_NULL;
void *xcalloc(size_t count, size_t item_bytes) NEVER_NULL;
void *xreallocarray(void *old, size_t count, size_t item_bytes) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrndup(const char *text, size_t most_bytes) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;

static inline void free_pointer(void *address)
{
	free(*(void **)address);
}
#define scoped_free __attribute__((cleanup(free_pointer)))

/* Yields the pointer and leaves NULL behind, to move ownership out of a scoped variable. */
#define take(pointer)                                   \
	__extension__({                                 \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

/* A growable array; all zeros is empty. Pushing may move the items. */
#define ARRAY(type)                     \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

/* Makes room for one more item after `count`, and zeroes it. */
void *array_reserve(void *items, size_t count, size_t *capacity, size_t item_bytes) NEVER_NULL;

/* Appends a zeroed item and yields its address. */
#define array_push(array)                                                                   \
	((array)->items = array_reserve((array)->items, (array)->count, &(array)->capacity, \
					sizeof *(array)->items),                            \
	 &(array)->items[(array)->count++])

#define array_each(item, array)                                  \
	for (__typeof__(&*(array)->items) item = (array)->items; \
	     (item) && (item) < (array)->items + (array)->count; (item)++)

#define array_free(array)                             \
	(free((array)->items), (array)->items = NULL, \
	 (void)((array)->count = (array)->capacity = 0))

#define array_sort(array, compare)                                                               \
	((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) \
			: (void)0)
