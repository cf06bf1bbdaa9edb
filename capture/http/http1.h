/*
 * Reads HTTP/1.0 and 1.1. Where it cannot parse the stream, it counts each exchange between client
 * and server as one request, until a message starts again. So it also estimates the requests of
 * streams that cannot be read at all.
 */
#pragma once

#include "capture/http/exchange.h"

/* `open_tunnel` starts the parser of what follows a CONNECT. */
struct parser *http1_new(const struct layer *layer, parser_new_fn *open_tunnel);
