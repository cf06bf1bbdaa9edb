/* Repeats recorded HTTP requests as fast as the server allows. */
#pragma once

#include "cases/native/stores/store.h"

/* `path` has one request a line: METHOD, URL and a Range header's value, parted by tabs. */
int replay_requests(const char *path, struct store *store, int64_t concurrency, struct error *err);
