/* The names of a mirror's files. They are hashes, so no URL can name a path or leave a secret. */
#pragma once

#include "base/memory.h"

#define KEY_DIGITS 32

struct mirror_key {
	char text[2 * KEY_DIGITS + 2];
};

/* Of the object that an absolute URL names, however it is signed or escaped. */
struct mirror_key key_of_url(const char *url);
/* Of another answer to the same URL: `which` is a method, and maybe the headers that chose it. */
struct mirror_key key_of_reply(const struct mirror_key *object, const char *which);

/* The URL without its secrets, in a form that has the same key. The caller frees it. */
char *key_redact_url(const char *url) NEVER_NULL;
