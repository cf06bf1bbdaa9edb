/* Record protection in TLS 1.2 and 1.3: from a logged secret to plaintext, through OpenSSL. */
#pragma once

#include <openssl/types.h>

#include "capture/tls/hello.h"

struct tls_cipher { /* For one direction. All zeros has no key. */
	EVP_CIPHER_CTX *context;
	EVP_CIPHER_CTX *key_stream; /* To decrypt one place in a record. Made when first needed. */
	const struct tls_suite *suite;
	struct secret secret; /* TLS 1.3 derives the next from it. */
	uint8_t iv[12];
	uint64_t sequence;
	bool is_tls13, encrypt_then_mac;
};

bool tls_can_decrypt(const struct tls_hello *server);
/* How much longer a record is than its plaintext; on average, for CBC. */
size_t tls_overhead_bytes(const struct tls_hello *server, bool is_tls13);

/* False if the secret it needs is not among `secrets`, which are indexed by enum secret_kind. */
bool tls_cipher_start(struct tls_cipher *cipher, enum side side, const struct tls_hello hellos[2],
		      const struct secret *secrets);
void tls_cipher_update_key(struct tls_cipher *cipher);
/*
 * Turns the record into its plaintext, which lies in `out`, and its true type, and counts it. If
 * the key does not fit, returns false and changes neither record nor count.
 */
bool tls_cipher_open(struct tls_cipher *cipher, struct tls_record *record,
		     uint8_t out[TLS_MOST_BODY_BYTES]);
/*
 * The same at almost no cost, but it checks nothing and leaves the plaintext unseen. False, with
 * nothing changed, unless the record is application data without padding.
 */
bool tls_cipher_skim(struct tls_cipher *cipher, struct tls_record *record);
void tls_cipher_free(struct tls_cipher *cipher); /* Leaves all zeros. */
