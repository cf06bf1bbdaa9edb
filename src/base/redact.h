/* Keeps secrets out of everything that is stored or printed. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

#define REDACTED "REDACTED"

/* Whether a variable or parameter of this name holds a secret: AWS_SECRET_ACCESS_KEY, sas_token. */
bool redact_name_is_secret(const char *name);

/*
 * From now on this value is also hidden wherever it stands alone. Values too short to tell from
 * ordinary text are ignored. Call these before starting any thread that redacts.
 */
void redact_remember(const char *secret);
void redact_remember_environment(char *const *variables); /* Those named like secrets. */
/* Those after an option named like one, and curl's logins and cookies. */
void redact_remember_arguments(char *const *words);
void redact_remember_within(const char *text); /* Those that redact_text would hide. */

/*
 * A copy, which the caller frees, with REDACTED in place of: signatures and tokens in query
 * strings, passwords in URLs, NAME=VALUE and "NAME": "VALUE" where the name is a secret's,
 * Authorization and Cookie header values, and remembered values. Takes time in proportion to the
 * text.
 */
char *redact_text(const char *text) NEVER_NULL;
