/* An owned list of strings that ends in NULL, so that it serves as argv or envp. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

struct strlist { /* All zeros is empty; `items` is NULL until the first is added. */
	char **items;
	size_t count, capacity;
};

void strlist_add(struct strlist *list, const char *text); /* Copies it. */
void strlist_adopt(struct strlist *list, char *text);	  /* Takes it over. */
void strlist_add_all(struct strlist *list, const struct strlist *more);
void strlist_split(struct strlist *list, const char *text, char separator);
void strlist_sort(struct strlist *list); /* By strcmp. */
bool strlist_has(const struct strlist *list, const char *text);
bool strlist_equal(const struct strlist *list, const struct strlist *other);
char *strlist_join(const struct strlist *list, const char *separator) NEVER_NULL;
/* One line that a POSIX shell splits back into the same words. */
char *strlist_shell_line(const struct strlist *list) NEVER_NULL;
void strlist_free(struct strlist *list);
#define scoped_strlist __attribute__((cleanup(strlist_free)))

/* For lists of NAME=VALUE. The value lives as long as its entry; NULL if there is none. */
const char *strlist_get(const struct strlist *list, const char *name);
void strlist_set(struct strlist *list, const char *name, const char *value);
void strlist_set_all(struct strlist *list, const struct strlist *entries);
