/*
 * Reads HTTP/1.0 and 1.1. Wherever it loses the thread, it estimates requests from who speaks when
 * until a message starts again; so it is also the estimator for streams that are wholly unseen.
 */
#pragma once

#include "capture/exchange.h"

struct reader *http1_new(const struct site *site);
/* Takes over from another reader. The server's next bytes go to the row, unless it is NO_ROW. */
struct reader *http1_new_estimator(const struct site *site, size_t unanswered_row);
