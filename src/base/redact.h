/* Keeps secrets out of everything that is stored or printed. docs/security.md has the rules. */
#pragma once

#include <stdbool.h>

#include "base/known_secrets.h"
#include "base/strlist.h"

/* Whether this value of a variable or a parameter is a secret. "{env:TOKEN}" and "anon" never are.
 */
bool redact_is_secret(const char *name, const char *value);

/* These add what redaction would hide to the known secrets, so that it is hidden elsewhere too. */
void redact_remember_environment(char *const *variables);
void redact_remember_arguments(char *const *words);
void redact_remember_within(const char *text);

/*
 * A copy, which the caller frees, with REDACTED in place of the known secrets and of those that
 * their place or shape gives away. Takes time in proportion to the text, on any thread.
 */
char *redact_text(const char *text) NEVER_NULL;

/* Appends the same for each word of a command, where an option tells about the word after it. */
void redact_words(const struct strlist *words, struct strlist *redacted);
