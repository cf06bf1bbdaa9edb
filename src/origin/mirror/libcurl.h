/* libcurl, loaded on the first fetch, as that takes several times the origin's own start. */
#pragma once

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/error.h"

/* clang-format off */
#define CURL_FUNCTIONS(X) \
	X(easy_init) X(easy_setopt) X(easy_getinfo) X(easy_pause) X(easy_strerror) X(easy_cleanup) \
	X(slist_append) X(slist_free_all) X(multi_init) X(multi_setopt) X(multi_add_handle) \
	X(multi_remove_handle) X(multi_assign) X(multi_socket_action) X(multi_info_read) \
	X(multi_cleanup)
/* clang-format on */

#define CURL_MEMBER(name) __typeof__ (&curl_##name)(name);
extern struct libcurl {
	CURL_FUNCTIONS(CURL_MEMBER)
} libcurl;

int libcurl_load(struct error *err); /* May be called again. */
