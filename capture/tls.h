/* Reads TLS 1.2 and 1.3 with secrets from the keyring, and feeds what is inside to a channel. */
#pragma once

#include "capture/tls_record.h"

/* If it still waits for its secrets when closed, it lives on until the keyring wakes it. */
struct reader *tls_new(const struct site *site);
