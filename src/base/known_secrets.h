/*
 * The secret values that this process has met, to be hidden wherever else they turn up.
 * Any thread may add or hide them at any time.
 */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

#define REDACTED "REDACTED"

/* Whether it is one of the values that mock servers' manuals give, as "testing" is. */
bool known_secrets_is_dummy(const char *value);

/* Ignores a dummy, and a value too short to tell from ordinary text. */
void known_secrets_add(const char *secret);

/* A copy, which the caller frees, with REDACTED for each. Its time does not grow with their number.
 */
char *known_secrets_hide(const char *text) NEVER_NULL;
