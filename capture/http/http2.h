/* Reads HTTP/2, from the client's preface on. HPACK is libnghttp2's. */
#pragma once

#include "capture/http/exchange.h"

/* `upgraded_row` is the HTTP/1.1 request that became stream 1, or NO_ROW. */
struct parser *http2_new(const struct layer *layer, size_t upgraded_row);
