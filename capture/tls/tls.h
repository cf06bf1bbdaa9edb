/* Reads TLS 1.2 and 1.3 with secrets from the keyring, and feeds what is inside to a parser. */
#pragma once

#include "capture/tls/record.h"

/* If it still waits for its secrets when closed, it lives on until the keyring wakes it. */
struct parser *tls_new(const struct layer *layer, parser_new_fn *open_inner);
