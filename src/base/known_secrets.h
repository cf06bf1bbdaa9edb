/* The secret values that this process has met, to be hidden wherever else they turn up. */
#pragma once

#include "base/memory.h"

#define REDACTED "REDACTED"

/* Ignores a value too short to tell from ordinary text. Call it before any thread hides them. */
void known_secrets_add(const char *secret);

/* A copy, which the caller frees, with REDACTED for each. Its time does not grow with their number.
 */
char *known_secrets_hide(const char *text) NEVER_NULL;
