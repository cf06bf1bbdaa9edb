/*
 * Encrypted records queue up until a secret proves itself by opening one of them; after that they
 * are opened as they come. Only application secrets are used: in TLS 1.3, the records before the
 * first that opens are the handshake. A record that cannot be opened goes on as a length.
 *
 * So does one in the middle of a body, which is most of a download and need not be decrypted. The
 * body's last record is always opened, and that proves the count of those before it.
 */
#include "capture/tls/tls.h"

#include <string.h>

#include "capture/parse/bounds.h"
#include "capture/parse/cursor.h"
#include "capture/tls/cipher.h"
#include "capture/tls/failure.h"
#include "capture/tls/outline.h"

#define MOST_HANDSHAKE_RECORDS 16 /* Encrypted ones, from one side. */
#define MOST_WAITING_RECORDS 64	  /* Where no key can help, enough to find the tickets among. */
#define KEY_UPDATE 24
#define CLOSE_NOTIFY 0
#define LONGEST_PREFACE_BYTES 72 /* HTTP/2's, with curl's or Go's settings and window update. */
#define SETTINGS_ACK_BYTES 9
#define WINDOW_UPDATE_BYTES 13

#define REASON_NO_KEY "no TLS key was logged for it"
#define REASON_WRONG_KEY "the TLS key that was logged does not decrypt it"
#define REASON_NO_HELLO "its TLS handshake was not captured"
#define REASON_SUITE "its TLS version or cipher is not one that netbench decrypts"
#define REASON_EARLY_DATA "it sent TLS early data, which netbench does not decrypt"
#define REASON_BAD_RECORD "one of its TLS records could not be decrypted"

struct sealed {
	struct tls_record record;
	bool is_data;
};

struct direction {
	struct tls_splitter splitter;
	struct tls_cipher cipher;
	size_t unopened;       /* Records before the first that opened. */
	bool opened;	       /* Any record. */
	bool passed_over_data; /* One of the unopened did not look like the handshake. */
	uint32_t message_head; /* Of the handshake message that is passing: type and length. */
	size_t head_bytes, message_bytes_left;
};

struct tls {
	struct parser parser;
	struct layer layer;
	parser_new_fn *open_inner;
	struct parser *inner; /* From the first application data on. */
	struct direction directions[2];
	struct tls_hello hellos[2];
	struct tls_outline outline;
	double start_s;

	struct key_waiter waiter;
	ARRAY(struct sealed) queue; /* Owns the bodies. */
	size_t tried;		    /* How many of the queue the present keys have failed on. */
	bool decided;		    /* The queue is done with. */
	const char *why_unread;
	bool looks_multiplexed;
	bool server_answered; /* With application data. */
	bool has_gaps;
	bool closed;
	struct stream_end end;
	struct stream_end alert; /* The first one, which ends the conversation. */
};

static struct keyring *keyring_of(const struct tls *tls)
{
	return &tls->layer.dissection->keyring;
}

static void pass_on(struct tls *tls, struct piece piece)
{
	if (!piece.length)
		return;
	tls->server_answered |= piece.side == SERVER;
	if (!tls->inner) {
		struct layer layer = layer_within(&tls->layer, true);
		layer.looks_multiplexed = tls->looks_multiplexed;
		tls->inner = tls->open_inner(&layer);
	}
	tls->inner->feed(tls->inner, piece);
}

/* After the handshake, only a KeyUpdate matters; but messages and records need not line up. */
static void follow_messages(struct direction *direction, struct piece plain)
{
	while (plain.length) {
		if (direction->head_bytes < 4) {
			direction->message_head = direction->message_head << 8 | *plain.bytes;
			direction->message_bytes_left = direction->message_head & 0xffffff;
			direction->head_bytes++;
			piece_skip(&plain, 1);
		} else {
			size_t length = smaller(plain.length, direction->message_bytes_left);
			direction->message_bytes_left -= length;
			piece_skip(&plain, length);
		}
		if (direction->head_bytes < 4 || direction->message_bytes_left)
			continue;
		direction->head_bytes = 0;
		if (direction->message_head >> 24 == KEY_UPDATE && direction->cipher.is_tls13)
			tls_cipher_update_key(&direction->cipher);
	}
}

static size_t plaintext_bytes(const struct tls *tls, const struct sealed *sealed)
{
	size_t length = sealed->record.body.length;
	return length - smaller(length, tls_overhead_bytes(&tls->hellos[SERVER],
							   tls->outline.version == TLS_1_3));
}

/* TLS 1.3 hides the server's choice; but HTTP/2 opens with records too short for HTTP/1. */
static bool looks_like_http2(const struct tls *tls)
{
	const struct tls_hello *client = &tls->hellos[CLIENT], *server = &tls->hellos[SERVER];
	if (server->valid && server->version != TLS_1_3)
		return server->names_http2;
	if (client->valid && !client->names_http2)
		return false;
	bool may_be_preface = client->valid;
	for (size_t i = 0; i < smaller(tls->queue.count, MOST_WAITING_RECORDS); i++) {
		const struct sealed *sealed = &tls->queue.items[i];
		size_t length = plaintext_bytes(tls, sealed);
		bool from_client = sealed->record.body.side == CLIENT;
		if (!sealed->is_data)
			continue;
		if (length == SETTINGS_ACK_BYTES ||
		    length == SETTINGS_ACK_BYTES + WINDOW_UPDATE_BYTES ||
		    (from_client && length == WINDOW_UPDATE_BYTES) ||
		    (from_client && may_be_preface && length <= LONGEST_PREFACE_BYTES))
			return true;
		may_be_preface &= !from_client;
	}
	return false;
}

static void pass_unread(struct tls *tls, const struct sealed *sealed)
{
	if (!sealed->is_data)
		return;
	struct piece piece = sealed->record.body;
	piece.bytes = NULL;
	piece.length = plaintext_bytes(tls, sealed);
	layer_obscure(&tls->layer, tls->why_unread);
	pass_on(tls, piece);
}

static void read_alert(struct tls *tls, const struct piece *body)
{
	if (isnan(tls->alert.time_s))
		tls->alert = (struct stream_end){ body->last_s, body->side };
	if (body->side != SERVER)
		return;
	tls->alert.server_finished |= body->length == 2 && body->bytes[1] == CLOSE_NOTIFY;
	/* In TLS 1.3 a server refuses a client's certificate after the client has finished. */
	if (!tls->server_answered)
		tls_failure_by_alert(&tls->layer, body);
}

/* A client that is told goodbye may well close its socket before the server does. */
static struct stream_end end_of_conversation(const struct tls *tls)
{
	struct stream_end end = isnan(tls->end.time_s) || tls->alert.time_s <= tls->end.time_s
					? tls->alert
					: tls->end;
	end.server_finished = tls->end.server_finished || tls->alert.server_finished;
	return end;
}

static void read_sealed(struct tls *tls, struct sealed sealed)
{
	struct tls_record *record = &sealed.record;
	struct direction *direction = &tls->directions[record->body.side];
	struct tls_cipher *cipher = &direction->cipher;
	uint8_t plain[TLS_MOST_BODY_BYTES];
	bool is_within_body =
		direction->opened &&
		record->body.length <= parser_only_counts(tls->inner, record->body.side);
	if ((is_within_body && tls_cipher_skim(cipher, record)) ||
	    tls_cipher_open(cipher, record, plain)) {
		direction->opened = true;
		if (record->type == TLS_DATA)
			pass_on(tls, record->body);
		else if (record->type == TLS_HANDSHAKE)
			follow_messages(direction, record->body);
		else if (record->type == TLS_ALERT)
			read_alert(tls, &record->body);
		return;
	}
	if (cipher->is_tls13 && !direction->opened && (record->body.bytes || !sealed.is_data) &&
	    direction->unopened++ < MOST_HANDSHAKE_RECORDS) {
		direction->passed_over_data |= sealed.is_data;
		return;
	}
	/* One whole record that was not captured leaves the count of records, and so the key, good.
	 */
	if (!record->body.bytes && !record->is_guess)
		cipher->sequence++;
	else if (cipher->context)
		tls_cipher_free(cipher);
	pass_unread(tls, &sealed);
}

static void pass_over_tickets(struct tls *tls)
{
	struct sealed *first = NULL;
	array_each(sealed, &tls->queue) {
		if (!sealed->is_data || sealed->record.body.side != SERVER)
			continue;
		if (!first) {
			first = sealed;
			continue;
		}
		if (tls_are_tickets(&first->record, &sealed->record))
			first->is_data = sealed->is_data = false;
		return;
	}
}

static bool could_use_keys(const struct tls *tls)
{
	return tls->hellos[CLIENT].valid && tls_can_decrypt(&tls->hellos[SERVER]);
}

static const char *why_undecrypted(const struct tls *tls)
{
	if (!tls->hellos[CLIENT].valid || !tls->hellos[SERVER].valid)
		return REASON_NO_HELLO;
	if (!could_use_keys(tls))
		return REASON_SUITE;
	return tls->directions[CLIENT].cipher.context ? REASON_WRONG_KEY : REASON_NO_KEY;
}

static void end_wait(struct tls *tls, bool has_keys)
{
	tls->decided = true;
	tls->why_unread = has_keys ? REASON_BAD_RECORD : why_undecrypted(tls);
	keyring_stop_waiting(keyring_of(tls), &tls->waiter, has_keys);
	if (!has_keys) {
		tls_cipher_free(&tls->directions[CLIENT].cipher);
		tls_cipher_free(&tls->directions[SERVER].cipher);
		if (tls->outline.version == TLS_1_3)
			pass_over_tickets(tls);
		tls->looks_multiplexed = looks_like_http2(tls);
	}
	array_each(sealed, &tls->queue) {
		read_sealed(tls, *sealed);
		free((void *)sealed->record.body.bytes);
	}
	array_free(&tls->queue);
}

static bool load_keys(struct tls *tls)
{
	const struct secret *secrets = keyring_find(keyring_of(tls), &tls->waiter);
	tls->tried = 0;
	if (secrets &&
	    tls_cipher_start(&tls->directions[SERVER].cipher, SERVER, tls->hellos, secrets) &&
	    tls_cipher_start(&tls->directions[CLIENT].cipher, CLIENT, tls->hellos, secrets))
		return true;
	tls_cipher_free(&tls->directions[CLIENT].cipher);
	return false;
}

/* Ends the wait if the keys open a queued record as the first of its direction. */
static void try_keys(struct tls *tls)
{
	uint8_t plain[TLS_MOST_BODY_BYTES];
	if (!tls->directions[CLIENT].cipher.context)
		return;
	for (; tls->tried < smaller(tls->queue.count, MOST_WAITING_RECORDS); tls->tried++) {
		struct tls_record record = tls->queue.items[tls->tried].record;
		struct tls_cipher *cipher = &tls->directions[record.body.side].cipher;
		if (tls_cipher_open(cipher, &record, plain)) {
			cipher->sequence = 0;
			end_wait(tls, true);
			return;
		}
	}
}

static void destroy(struct tls *tls)
{
	for (enum side side = CLIENT; side <= SERVER; side++) {
		struct direction *direction = &tls->directions[side];
		if (direction->passed_over_data && !direction->opened)
			layer_obscure(&tls->layer, REASON_WRONG_KEY);
		tls_cipher_free(&direction->cipher);
	}
	if (tls->inner)
		tls->inner->close(tls->inner, end_of_conversation(tls));
	free(tls);
}

static void wake(struct key_waiter *waiter, bool last_call)
{
	struct tls *tls = (struct tls *)((char *)waiter - offsetof(struct tls, waiter));
	if (last_call)
		end_wait(tls, false);
	else if (load_keys(tls))
		try_keys(tls);
	if (tls->decided && tls->closed)
		destroy(tls);
}

static void enqueue(struct tls *tls, struct sealed sealed)
{
	struct piece *body = &sealed.record.body;
	size_t kept_bytes = body->bytes && could_use_keys(tls) ? body->length : 0;
	body->bytes = kept_bytes ? memcpy(xmalloc(kept_bytes), body->bytes, kept_bytes) : NULL;
	*array_push(&tls->queue) = sealed;
	bool is_first = tls->queue.count == 1;
	keyring_wait(keyring_of(tls), &tls->waiter,
		     sizeof sealed + kept_bytes + (is_first ? sizeof *tls : 0));
	if (is_first)
		load_keys(tls);
	try_keys(tls);
	if (!tls->decided && !could_use_keys(tls) && tls->queue.count >= MOST_WAITING_RECORDS)
		end_wait(tls, false);
	/* Asking costs a system call, so a connection without keys asks ever less often. */
	size_t count = tls->queue.count;
	if (!tls->decided && could_use_keys(tls) && !(count & (count - 1)))
		keyring_of(tls)->is_lacking = true;
}

static void read_hello(struct tls *tls, const struct piece *body)
{
	struct tls_hello *hello = &tls->hellos[body->side];
	if (hello->done || tls->waiter.listed)
		return;
	tls_hello_feed(hello, body);
	if (!hello->valid)
		return;
	if (body->side == SERVER) {
		tls->outline.version = hello->version;
		return;
	}
	memcpy(tls->waiter.client_random, hello->random, TLS_RANDOM_BYTES);
	tls->waiter.has_random = true;
	if (*hello->server_name)
		layer_connection(&tls->layer)->server_name =
			layer_keep(&tls->layer, text_slice(hello->server_name));
}

static const char *version_name(uint16_t version)
{
	static const char *const names[] = { "SSL 3.0", "TLS 1.0", "TLS 1.1", "TLS 1.2",
					     "TLS 1.3" };
	return version >= 0x0300 && version <= TLS_1_3 ? names[version & 0xff] : "TLS";
}

static void read_record(struct tls *tls, const struct tls_record *record)
{
	bool was_established = tls->outline.established;
	if (record->type == TLS_HANDSHAKE)
		read_hello(tls, &record->body);
	enum tls_role role = tls_outline_add(&tls->outline, record);
	if (!was_established) {
		struct connection *row = layer_connection(&tls->layer);
		tls->start_s = fmin(tls->start_s, record->body.first_s);
		row->tls = version_name(tls->outline.version);
		if (tls->outline.established)
			row->handshake_s = fmax(record->body.last_s - tls->start_s, 0);
		if (record->type == TLS_ALERT && role == TLS_IN_CLEAR && !record->is_guess)
			tls_failure_by_alert(&tls->layer, &record->body);
		/* What stood in the place of the client's Finished was too short for one. */
		else if (tls->outline.established && tls->outline.version == TLS_1_3 &&
			 tls_is_alert_sized(record))
			tls_failure_by_alert(&tls->layer, &(struct piece){ .side = CLIENT });
	}
	if (role == TLS_IN_CLEAR)
		return;
	if (tls->hellos[CLIENT].early_data && !tls->outline.spoke[SERVER]) {
		layer_obscure(&tls->layer, REASON_EARLY_DATA);
		return;
	}
	struct sealed sealed = { *record, role == TLS_SEALED_DATA };
	if (tls->decided)
		read_sealed(tls, sealed);
	else
		enqueue(tls, sealed);
}

static void feed(struct parser *parser, struct piece piece)
{
	struct tls *tls = (struct tls *)parser;
	struct tls_record record;
	tls->has_gaps |= !piece.bytes;
	if (!piece.bytes)
		layer_obscure(&tls->layer, REASON_CUT);
	while (tls_split(&tls->directions[piece.side].splitter, &piece, &record)) {
		if (record.is_guess)
			layer_obscure(&tls->layer, "some of its TLS records could not be parsed");
		read_record(tls, &record);
	}
}

static void close_parser(struct parser *parser, struct stream_end end)
{
	struct tls *tls = (struct tls *)parser;
	for (enum side side = CLIENT; side <= SERVER; side++) {
		buffer_free(&tls->directions[side].splitter.body);
		buffer_free(&tls->hellos[side].message);
	}
	if (!tls->decided && (!tls->waiter.listed || !could_use_keys(tls)))
		end_wait(tls, false);
	if (!tls->outline.established && tls->hellos[CLIENT].valid && !tls->has_gaps)
		tls_failure_by_end(&tls->layer, end, tls->outline.spoke[SERVER]);
	tls->closed = true;
	tls->end = end;
	if (tls->decided)
		destroy(tls);
}

struct parser *tls_new(const struct layer *layer, parser_new_fn *open_inner)
{
	struct tls *tls = xcalloc(1, sizeof *tls);
	tls->parser = (struct parser){ feed, close_parser };
	tls->layer = *layer;
	tls->open_inner = open_inner;
	tls->outline.established = layer->joined_late;
	tls->waiter.wake = wake;
	tls->start_s = tls->alert.time_s = NAN;
	layer_connection(layer)->tls = version_name(0);
	return &tls->parser;
}
