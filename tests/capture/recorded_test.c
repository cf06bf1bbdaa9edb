/* The recorded captures, played again in other ways: none of them may change the ledger. */
#include <fcntl.h>
#include <string.h>

#include "base/files.h"
#include "base/random.h"
#include "capture/packets/savefile.h"
#include "capture/parse/cursor.h"
#include "tests/capture/wire.h"

#ifndef FIXTURES /* The build gives the full path. */
#define FIXTURES "tests/capture/fixtures"
#endif
#define SEEDS 40
#define HEADERS_ONLY_PAYLOAD_BYTES 56 /* What 128 bytes leave after IPv6 and TCP. */

enum turns { TURNS_COUNT, TURNS_MISLEAD, TURNS_MULTIPLEXED };

static const struct fixture {
	const char *name;
	enum turns turns;
} fixtures[] = {
	{ "http1" },
	{ "http2", TURNS_MULTIPLEXED },
	{ "http2-parallel", TURNS_MULTIPLEXED },
	{ "tls12-aes128-sha" },
	{ "tls12-aes256-gcm-sha384" },
	{ "tls12-aes256-sha384" },
	{ "tls12-chacha20-poly1305" },
	{ "tls12-mac-then-encrypt" },
	{ "tls12-resumed" },
	{ "tls13" },
	{ "tls13-aes128" },
	{ "tls13-chacha" },
	{ "tls13-hello-retry" },
	{ "tls13-key-update" },
	{ "tls13-padded", TURNS_MISLEAD },
	{ "tls13-pipelined", TURNS_MISLEAD },
	{ "tls13-resumed" },
};

struct recording {
	const struct fixture *fixture;
	struct buffer file, keys;
	ARRAY(struct datagram) segments;
	struct wire plain; /* Played as it was. */
};

static void on_packet(void *user, const struct packet *packet)
{
	static struct fragment_memory fragments;
	struct recording *recording = user;
	assert_true(frame_decode(packet, &fragments, array_push(&recording->segments)));
}

static void on_secrets(void *user, const char *lines, size_t length)
{
	buffer_add(&((struct recording *)user)->keys, lines, length);
}

static enum side side_of(const struct recording *recording, const struct datagram *segment)
{
	uint16_t server_port = recording->segments.items->ends.destination_port;
	return segment->ends.source_port == server_port ? SERVER : CLIENT;
}

static void play(struct wire *wire, const struct recording *recording,
		 const struct datagram *segment, uint32_t shift)
{
	enum side side = side_of(recording, segment);
	wire->ports[side] = segment->ends.source_port;
	wire->ports[other_side(side)] = segment->ends.destination_port;
	wire->time_ns += 1000;
	wire_segment(wire, side, segment->seq + shift, segment->ack + shift, segment->flags,
		     segment->payload, segment->payload_bytes);
}

static void play_all(struct wire *wire, const struct recording *recording)
{
	array_each(segment, &recording->segments)
		play(wire, recording, segment, 0);
}

static void add_keys(struct wire *wire, const struct recording *recording)
{
	dissector_add_keys(wire->dissector, recording->keys.data, recording->keys.length);
}

static void assert_same_ledger(struct wire *wire, const struct recording *recording)
{
	assert_string_equal(wire_finish(wire), recording->plain.text.data);
	assert_int_equal(wire->result.requests_exact, 1);
	assert_int_equal(wire->result.figures.connections,
			 recording->plain.result.figures.connections);
}

static int load(void **state)
{
	struct recording *recording = xcalloc(1, sizeof *recording);
	recording->fixture = *state;
	*state = recording;
	scoped_free char *path = xasprintf(FIXTURES "/%s.pcapng", recording->fixture->name);
	assert_int_equal(read_file_at(AT_FDCWD, path, SIZE_MAX / 2, &recording->file), 0);
	struct savefile file = { .hooks = { recording, on_packet, on_secrets } };
	assert_int_equal(savefile_parse(&file, (const uint8_t *)recording->file.data,
					recording->file.length),
			 recording->file.length);
	savefile_free(&file);
	wire_start(&recording->plain, NULL, false);
	add_keys(&recording->plain, recording);
	play_all(&recording->plain, recording);
	assert_non_null(strstr(wire_finish(&recording->plain), "GET http"));
	return 0;
}

static int unload(void **state)
{
	struct recording *recording = *state;
	buffer_free(&recording->file);
	buffer_free(&recording->keys);
	array_free(&recording->segments);
	wire_free(&recording->plain);
	free(recording);
	return 0;
}

/* Cuts it into parts that may overlap, and repeats some. */
static void shred(struct recording *out, const struct datagram *whole, size_t most_bytes,
		  uint64_t *random)
{
	size_t start = 0;
	do {
		size_t end =
			smaller(start + 1 + random_below(random, most_bytes), whole->payload_bytes);
		if (start && random_below(random, 4) == 0)
			start -= random_below(random, smaller(start, most_bytes));
		struct datagram part = *whole;
		part.seq += (uint32_t)start;
		part.payload += start;
		part.payload_bytes = end - start;
		if (end < whole->payload_bytes)
			part.flags &= (uint8_t)~TCP_FIN;
		do
			*array_push(&out->segments) = part;
		while (random_below(random, 8) == 0);
		start = end;
	} while (start < whole->payload_bytes);
}

/* Within and between both directions; but a connection's handshake stays in front. */
static void shuffle(struct recording *out, size_t reach, uint64_t *random)
{
	struct datagram *segments = out->segments.items;
	for (size_t i = 0; i < out->segments.count; i++) {
		size_t other = i, steps = random_below(random, reach);
		for (; steps-- && other + 1 < out->segments.count &&
		       !((segments[other].flags | segments[other + 1].flags) & TCP_SYN);)
			other++;
		struct datagram moved = segments[i];
		segments[i] = segments[other];
		segments[other] = moved;
	}
}

static void survives_any_split_duplication_and_order(const struct recording *recording)
{
	for (uint64_t seed = 0; seed < SEEDS; seed++) {
		uint64_t random = seed;
		struct recording mangled = { 0 };
		size_t most_bytes = (size_t)8 << seed % 10;
		array_each(segment, &recording->segments)
			shred(&mangled, segment, most_bytes, &random);
		shuffle(&mangled, (size_t)1 << seed / 4, &random);
		/* Makes one side's sequence numbers wrap early on. */
		uint32_t shift = -recording->segments.items[seed % 2].seq - 1 -
				 (uint32_t)random_below(&random, 2000);
		scoped_wire struct wire wire;
		wire_start(&wire, NULL, false);
		size_t keys_at = (size_t)(random_unit(&random) * (double)mangled.segments.count);
		for (size_t i = 0; i < mangled.segments.count; i++) {
			if (i == keys_at)
				add_keys(&wire, recording);
			play(&wire, recording, &mangled.segments.items[i], shift);
		}
		array_free(&mangled.segments);
		assert_same_ledger(&wire, recording);
	}
}

static void reads_with_keys_that_come_after_the_close(const struct recording *recording)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	play_all(&wire, recording);
	add_keys(&wire, recording);
	assert_same_ledger(&wire, recording);
}

static void never_claims_a_wrong_ledger_when_a_packet_is_missing(const struct recording *recording)
{
	array_each(missing, &recording->segments) {
		scoped_wire struct wire wire;
		wire_start(&wire, NULL, false);
		add_keys(&wire, recording);
		array_each(segment, &recording->segments)
			if (segment != missing)
				play(&wire, recording, segment, 0);
		const char *ledger = wire_finish(&wire);
		/* Without its FIN, a body that the close ends is rightly not called complete. */
		if (!(missing->flags & TCP_FIN) &&
		    (wire.result.requests_exact || !missing->payload_bytes))
			assert_string_equal(ledger, recording->plain.text.data);
	}
}

static void reads_inside_a_tunnel(const struct recording *recording)
{
	scoped_wire struct wire wire;
	scoped_buffer struct buffer expected = { 0 };
	wire_start(&wire, NULL, false);
	add_keys(&wire, recording);
	wire_connect(&wire);
	wire_say(&wire, CLIENT, "CONNECT far:443 HTTP/1.1\r\n\r\n");
	wire_say(&wire, SERVER, "HTTP/1.1 200 OK\r\n\r\n");
	array_each(segment, &recording->segments)
		wire_send(&wire, side_of(recording, segment), segment->flags & TCP_FIN,
			  segment->payload, segment->payload_bytes);
	buffer_printf(&expected, "CONNECT far:443 200 0\n%s", recording->plain.text.data);
	assert_string_equal(wire_finish(&wire), expected.data);
}

static void assert_estimated(struct wire *wire, const struct recording *recording,
			     const char *reason)
{
	play_all(wire, recording);
	wire_finish(wire);
	assert_string_equal(wire_reason(wire), reason);
	assert_int_equal(wire->result.requests_exact, 0);
	const struct figures *truth = &recording->plain.result.figures;
	assert_int_equal(wire->result.figures.wire_bytes_down, truth->wire_bytes_down);
	assert_true(wire->result.figures.body_bytes_down >= truth->body_bytes_down);
	if (recording->fixture->turns == TURNS_COUNT)
		assert_int_equal(wire->result.figures.requests, truth->requests);
}

static void estimates_from_headers_only(const struct recording *recording)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, true);
	wire.snap_bytes = HEADERS_ONLY_PAYLOAD_BYTES;
	assert_estimated(&wire, recording, "only packet headers were captured");
}

static void estimates_without_keys(const struct recording *recording)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	assert_estimated(&wire, recording, "no TLS key was logged for it");
	assert_in_range(wire.result.figures.requests, 1,
			recording->plain.result.figures.requests +
				(recording->fixture->turns == TURNS_MISLEAD));
	assert_int_equal(wire.result.requests_lower_bound,
			 recording->fixture->turns == TURNS_MULTIPLEXED);
}

static void estimates_with_wrong_keys(struct recording *recording)
{
	for (char *end = recording->keys.data; (end = strchr(end, '\n')); end++)
		end[-1] = end[-1] == '0' ? '1' : '0';
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	add_keys(&wire, recording);
	assert_estimated(&wire, recording, "the TLS key that was logged does not decrypt it");
}

static void holds_up(void **state)
{
	struct recording *recording = *state;
	survives_any_split_duplication_and_order(recording);
	reads_with_keys_that_come_after_the_close(recording);
	never_claims_a_wrong_ledger_when_a_packet_is_missing(recording);
	if (recording->plain.result.figures.connections == 1)
		reads_inside_a_tunnel(recording);
	estimates_from_headers_only(recording);
	if (!recording->keys.length)
		return;
	estimates_without_keys(recording);
	estimates_with_wrong_keys(recording);
}

int main(void)
{
	struct CMUnitTest tests[ARRAY_LENGTH(fixtures)];
	for (size_t i = 0; i < ARRAY_LENGTH(fixtures); i++)
		tests[i] = (struct CMUnitTest){ fixtures[i].name, holds_up, load, unload,
						(void *)&fixtures[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
