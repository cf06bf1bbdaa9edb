/* Tells whether a TLS handshake failed, and how, from its alerts and from who hung up. */
#pragma once

#include "capture/tls/record.h"

/* An alert that came before any application data. Its bytes are NULL if it cannot be read. */
void tls_failure_by_alert(const struct layer *layer, const struct piece *alert);
/* The connection ended in the middle of its handshake. */
void tls_failure_by_end(const struct layer *layer, struct stream_end end, bool server_spoke);
