#include "capture/parse/keyring.h"

#include <openssl/crypto.h>
#include <string.h>

static const char *const labels[SECRET_KINDS] = {
	[SECRET_CLIENT_TRAFFIC] = "CLIENT_TRAFFIC_SECRET_0",
	[SECRET_SERVER_TRAFFIC] = "SERVER_TRAFFIC_SECRET_0",
	[SECRET_MASTER] = "CLIENT_RANDOM",
};

struct entry {
	struct secret secrets[SECRET_KINDS];
	struct key_waiter *waiter;
	bool given_up; /* Its connection went on without secrets. */
};

void keyring_init(struct keyring *keyring)
{
	*keyring = (struct keyring){ 0 };
	TAILQ_INIT(&keyring->waiters);
}

static void free_entry(struct entry *entry)
{
	explicit_bzero(entry, sizeof *entry);
	free(entry);
}

void keyring_free(struct keyring *keyring)
{
	for (struct map_entry *each = NULL; (each = map_next(&keyring->entries, each));)
		free_entry(each->value);
	map_free(&keyring->entries);
}

static struct entry *entry_for(struct keyring *keyring, const uint8_t *client_random)
{
	struct map_entry *slot = map_put(&keyring->entries, client_random, TLS_RANDOM_BYTES);
	if (!slot->value)
		slot->value = xcalloc(1, sizeof(struct entry));
	return slot->value;
}

/* Reads a word of hex digits after blanks; returns its size in bytes, or 0 if it does not fit. */
static size_t read_hex(const char **at, const char *end, uint8_t *out, size_t most_bytes)
{
	size_t digits = 0;
	while (*at < end && (**at == ' ' || **at == '\t'))
		(*at)++;
	for (int digit; *at < end && (digit = OPENSSL_hexchar2int((uint8_t) * *at)) >= 0; (*at)++) {
		if (digits == most_bytes * 2)
			return 0;
		out[digits / 2] = (uint8_t)(digits % 2 ? out[digits / 2] | digit : digit << 4);
		digits++;
	}
	return digits % 2 ? 0 : digits / 2;
}

static void add_secret(struct keyring *keyring, enum secret_kind kind, const char *at,
		       const char *end)
{
	uint8_t client_random[TLS_RANDOM_BYTES];
	struct secret secret = { 0 };
	if (read_hex(&at, end, client_random, sizeof client_random) != sizeof client_random)
		return;
	secret.length = (uint8_t)read_hex(&at, end, secret.bytes, sizeof secret.bytes);
	if (secret.length != 32 && secret.length != 48)
		return;
	struct entry *entry = entry_for(keyring, client_random);
	if (memcmp(&entry->secrets[kind], &secret, sizeof secret) == 0)
		return;
	entry->secrets[kind] = secret;
	keyring->had_late_keys |= entry->given_up;
	if (entry->waiter)
		entry->waiter->wake(entry->waiter, false);
}

void keyring_add_lines(struct keyring *keyring, const char *lines, size_t length)
{
	while (length) {
		const char *newline = memchr(lines, '\n', length);
		size_t line_bytes = newline ? (size_t)(newline - lines) + 1 : length;
		for (enum secret_kind kind = 0; kind < SECRET_KINDS; kind++) {
			size_t label_bytes = strlen(labels[kind]);
			if (line_bytes > label_bytes &&
			    memcmp(lines, labels[kind], label_bytes) == 0)
				add_secret(keyring, kind, lines + label_bytes, lines + line_bytes);
		}
		lines += line_bytes;
		length -= line_bytes;
	}
}

const struct secret *keyring_find(const struct keyring *keyring, const struct key_waiter *waiter)
{
	const struct entry *entry =
		map_get(&keyring->entries, waiter->client_random, TLS_RANDOM_BYTES);
	return entry && waiter->has_random ? entry->secrets : NULL;
}

void keyring_wait(struct keyring *keyring, struct key_waiter *waiter, size_t more_bytes)
{
	if (!waiter->listed)
		TAILQ_INSERT_TAIL(&keyring->waiters, waiter, link);
	if (!waiter->listed && waiter->has_random)
		entry_for(keyring, waiter->client_random)->waiter = waiter;
	waiter->listed = true;
	waiter->queued_bytes += more_bytes;
	keyring->queued_bytes += more_bytes;
}

void keyring_stop_waiting(struct keyring *keyring, struct key_waiter *waiter, bool used)
{
	if (!waiter->listed)
		return;
	TAILQ_REMOVE(&keyring->waiters, waiter, link);
	keyring->queued_bytes -= waiter->queued_bytes;
	waiter->listed = false;
	waiter->queued_bytes = 0;

	struct entry *entry = map_get(&keyring->entries, waiter->client_random, TLS_RANDOM_BYTES);
	if (!entry || entry->waiter != waiter)
		return;
	entry->waiter = NULL;
	entry->given_up = true;
	if (used) {
		free_entry(entry);
		map_remove(&keyring->entries, waiter->client_random, TLS_RANDOM_BYTES);
	}
}

void keyring_trim(struct keyring *keyring, size_t most_bytes)
{
	while (keyring->queued_bytes > most_bytes) {
		struct key_waiter *oldest = TAILQ_FIRST(&keyring->waiters);
		oldest->wake(oldest, true);
	}
}
