/* Keeps secrets out of everything that is stored or printed. */
#pragma once

#include <stdbool.h>

#include "base/known_secrets.h"

/* Whether a variable or parameter of this name holds a secret: AWS_SECRET_ACCESS_KEY, sas_token. */
bool redact_name_is_secret(const char *name);

/* Whether a value only says where the secret is, as "{env:TOKEN}", "$TOKEN" and "anon" do. */
bool redact_value_stands_in(const char *value);

/* These add to the known secrets. */
void redact_remember_environment(char *const *variables); /* Those named like secrets. */
/* Those after an option named like one, and curl's logins and cookies. */
void redact_remember_arguments(char *const *words);
void redact_remember_within(const char *text); /* Those that redact_text would hide. */

/*
 * A copy, which the caller frees, with REDACTED in place of: signatures and tokens in query
 * strings, passwords in URLs, NAME=VALUE and "NAME": "VALUE" where the name is a secret's,
 * Authorization and Cookie header values, and known secrets. Takes time in proportion to the
 * text.
 */
char *redact_text(const char *text) NEVER_NULL;
