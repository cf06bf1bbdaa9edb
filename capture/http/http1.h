/*
 * Reads HTTP/1.0 and 1.1. Wherever it loses the thread, it estimates requests from who speaks when
 * until a message starts again; so it is also the estimator for streams that are wholly unseen.
 */
#pragma once

#include "capture/http/exchange.h"

/* `open_tunnel` starts the parser of what follows a CONNECT. */
struct parser *http1_new(const struct layer *layer, parser_new_fn *open_tunnel);
