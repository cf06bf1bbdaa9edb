/* Which object a URL names, whoever asks for it and whenever it was signed. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

/*
 * The URL without its user and password, its tokens, and its signature with the dates and other
 * terms that go with it. The URL may already be redacted. What is left is not: it may hold a
 * secret in its path, so it must not be stored. The caller frees it.
 */
char *url_identity(const char *url) NEVER_NULL;
