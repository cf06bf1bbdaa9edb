/* The TLS secrets of a run, and the connections that wait for theirs. */
#pragma once

#include <stdbool.h>
#include <sys/queue.h>

#include "base/map.h"

#define TLS_RANDOM_BYTES 32

struct secret {
	uint8_t bytes[48];
	uint8_t length; /* 0 while it is unknown. */
};

/* The first two are TLS 1.3's, in the order of enum side. */
enum secret_kind { SECRET_CLIENT_TRAFFIC, SECRET_SERVER_TRAFFIC, SECRET_MASTER, SECRET_KINDS };

struct key_waiter {
	TAILQ_ENTRY(key_waiter) link;
	uint8_t client_random[TLS_RANDOM_BYTES];
	bool has_random, listed;
	size_t queued_bytes;
	/* A secret of its own has come; or, with `last_call`, it must call keyring_stop_waiting. */
	void (*wake)(struct key_waiter *waiter, bool last_call);
};

struct keyring {
	struct map entries; /* By client random. */
	TAILQ_HEAD(, key_waiter) waiters;
	size_t queued_bytes;
	bool had_late_keys;
	bool is_lacking; /* A waiter would like more lines to be looked for. */
};

void keyring_init(struct keyring *keyring);
void keyring_free(struct keyring *keyring); /* Nobody may be waiting. */

/* Takes lines in the SSLKEYLOGFILE format, ignoring any others, and wakes whom they concern. */
void keyring_add_lines(struct keyring *keyring, const char *lines, size_t length);
/* The waiter's secrets, by kind; NULL if it has none. */
const struct secret *keyring_find(const struct keyring *keyring, const struct key_waiter *waiter);

/* Lists the waiter, and charges it for memory. */
void keyring_wait(struct keyring *keyring, struct key_waiter *waiter, size_t more_bytes);
/* Secrets that were `used` are forgotten. */
void keyring_stop_waiting(struct keyring *keyring, struct key_waiter *waiter, bool used);
/* Gives the longest waiters their last call, until the rest are charged at most this. */
void keyring_trim(struct keyring *keyring, size_t most_bytes);
