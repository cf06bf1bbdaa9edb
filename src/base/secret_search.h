/* Finds secrets in text by where they stand and by their shape, in time linear in the text. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"
#include "base/stretch.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

typedef ARRAY(struct stretch) stretch_list;

/* Each appends the parts of the text that it finds. Two of them may find the same bytes. */

/* After a name: in queries, settings, headers and XML. And logins in URLs. */
void secret_search_named(const char *text, stretch_list *found);
/* After an option, in a shell's command line or a printed list of its words. */
void secret_search_options(const char *text, stretch_list *found);
/* Bearer tokens and JSON web tokens, wherever they are. */
void secret_search_tokens(const char *text, stretch_list *found);

/* Reads a command whose words are apart. All zeros is before its first word. */
struct argument_search {
	const char *previous;
	bool is_curl;
};
/* The part of the next word that is secret because of an option; it may be empty. */
struct stretch secret_search_argument(struct argument_search *search, const char *word);
