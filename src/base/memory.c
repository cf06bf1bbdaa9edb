#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void *checked(void *pointer)
{
	if (!pointer) {
		fputs("netbench: out of memory\n", stderr);
		_exit(EXIT_CANNOT);
	}
	return pointer;
}

void *xmalloc(size_t bytes)
{
	return checked(malloc(bytes ? bytes : 1));
}

void *xcalloc(size_t count, size_t item_bytes)
{
	return checked(calloc(count ? count : 1, item_bytes ? item_bytes : 1));
}

void *xreallocarray(void *old, size_t count, size_t item_bytes)
{
	return checked(reallocarray(old, count ? count : 1, item_bytes ? item_bytes : 1));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t most_bytes)
{
	return checked(strndup(text, most_bytes));
}

char *xasprintf(const char *format, ...)
{
	char *text = NULL;
	va_list args;
	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	return checked(length < 0 ? NULL : text);
}

void *array_reserve(void *items, size_t count, size_t *capacity, size_t item_bytes)
{
	if (count == *capacity) {
		*capacity = count + count / 2 + 4;
		items = xreallocarray(items, *capacity, item_bytes);
	}
	memset((char *)items + count * item_bytes, 0, item_bytes);
	return items;
}
