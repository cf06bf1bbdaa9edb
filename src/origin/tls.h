/* A TLS context with a certificate from a CA made for it alone. No private key leaves memory. */
#pragma once

#include <openssl/ssl.h>

#include "base/error.h"

/*
 * The certificate is for the loopback names and the numeric `address`. Writes the CA's to `ca_fd`.
 * Sessions append their secrets to `*keylog_fd`, unless it is -1; it must outlive the context.
 * Returns NULL with err set.
 */
SSL_CTX *tls_context_new(const char *address, int ca_fd, int *keylog_fd, struct error *err);
