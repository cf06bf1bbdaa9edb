#include "base/strlist.h"

#include <string.h>

#include "base/buffer.h"

void strlist_adopt(struct strlist *list, char *text)
{
	if (list->count + 2 > list->capacity) {
		list->capacity = list->count * 2 + 4;
		list->items = xreallocarray(list->items, list->capacity, sizeof(char *));
	}
	list->items[list->count++] = text;
	list->items[list->count] = NULL;
}

void strlist_add(struct strlist *list, const char *text)
{
	strlist_adopt(list, xstrdup(text));
}

void strlist_add_all(struct strlist *list, const struct strlist *more)
{
	array_each(item, more)
		strlist_add(list, *item);
}

void strlist_split(struct strlist *list, const char *text, char separator)
{
	for (;;) {
		const char *end = strchrnul(text, separator);
		strlist_adopt(list, xstrndup(text, (size_t)(end - text)));
		if (!*end)
			return;
		text = end + 1;
	}
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(struct strlist *list)
{
	array_sort(list, by_text);
}

bool strlist_has(const struct strlist *list, const char *text)
{
	array_each(item, list)
		if (strcmp(*item, text) == 0)
			return true;
	return false;
}

bool strlist_equal(const struct strlist *list, const struct strlist *other)
{
	for (size_t i = 0; i < list->count && i < other->count; i++)
		if (strcmp(list->items[i], other->items[i]) != 0)
			return false;
	return list->count == other->count;
}

char *strlist_join(const struct strlist *list, const char *separator)
{
	struct buffer out = { 0 };
	for (size_t i = 0; i < list->count; i++)
		buffer_printf(&out, "%s%s", i ? separator : "", list->items[i]);
	return buffer_take(&out);
}

static void add_shell_word(struct buffer *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+=@%:,./";
	if (*word && !word[strspn(word, plain)]) {
		buffer_add_text(out, word);
		return;
	}
	buffer_add_char(out, '\'');
	for (; *word; word++)
		if (*word == '\'')
			buffer_add_text(out, "'\\''");
		else
			buffer_add_char(out, *word);
	buffer_add_char(out, '\'');
}

char *strlist_shell_line(const struct strlist *list)
{
	struct buffer out = { 0 };
	for (size_t i = 0; i < list->count; i++) {
		if (i)
			buffer_add_char(&out, ' ');
		add_shell_word(&out, list->items[i]);
	}
	return buffer_take(&out);
}

void strlist_free(struct strlist *list)
{
	array_each(item, list)
		free(*item);
	array_free(list);
}

static char **find_entry(const struct strlist *list, const char *name)
{
	size_t length = strlen(name);
	array_each(item, list)
		if (strncmp(*item, name, length) == 0 && (*item)[length] == '=')
			return item;
	return NULL;
}

const char *strlist_get(const struct strlist *list, const char *name)
{
	char **entry = find_entry(list, name);
	return entry ? *entry + strlen(name) + 1 : NULL;
}

void strlist_set(struct strlist *list, const char *name, const char *value)
{
	char *text = xasprintf("%s=%s", name, value);
	char **entry = find_entry(list, name);
	if (!entry) {
		strlist_adopt(list, text);
		return;
	}
	free(*entry);
	*entry = text;
}

void strlist_set_all(struct strlist *list, const struct strlist *entries)
{
	array_each(entry, entries) {
		const char *equals = strchrnul(*entry, '=');
		scoped_free char *name = xstrndup(*entry, (size_t)(equals - *entry));
		strlist_set(list, name, equals + (*equals != '\0'));
	}
}
