/* A TLS context with certificates from a CA made for it alone. No private key leaves memory. */
#pragma once

#include <openssl/ssl.h>

#include "base/error.h"
#include "base/map.h"

struct identity {
	EVP_PKEY *key;
	X509 *certificate;
};

struct tls { /* All zeros is closed. Must not move while open. */
	SSL_CTX *context;
	struct identity ca, server;
	struct map certificates; /* By host. */
};

/*
 * The certificate is for the loopback names and the numeric `address`. Writes the CA's to `ca_fd`.
 * Sessions append their secrets to `*keylog_fd`, unless it is -1; it must outlive the context.
 */
int tls_open(struct tls *tls, const char *address, int ca_fd, int *keylog_fd, struct error *err);
/* Each session then gets a certificate for the host in its hello, or else the one in its app data.
 */
void tls_pose_as_any_host(struct tls *tls);
void tls_close(struct tls *tls); /* Also after a failed open. */
