/* TCP as it is, the layers below it, and the figures above it. */
#include <string.h>

#include "base/clock.h"
#include "capture/parse/bounds.h"
#include "tests/capture/wire.h"

#define GET "GET / HTTP/1.1\r\nHost: h\r\n\r\n"
#define OK2 "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
#define ONE_GET "GET http://h/ 200 2\n"

static void exchange(struct wire *wire, int64_t start_ms, int64_t end_ms)
{
	wire->time_ns = start_ms * NS_PER_MS;
	wire_say(wire, CLIENT, GET);
	wire->time_ns = end_ms * NS_PER_MS;
	wire_say(wire, SERVER, OK2);
}

static const struct connection *connection(const struct wire *wire, size_t index)
{
	assert_true(index < wire->result.ledger.connections.count);
	return &wire->result.ledger.connections.items[index];
}

TEST(counts_five_gibibytes_in_big_tcp_packets_to_the_byte)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	wire_say(&wire, CLIENT, GET);
	wire_say(&wire, SERVER, "HTTP/1.1 200 OK\r\nContent-Length: 5368709120\r\n\r\n");
	for (int i = 0; i < 5 * 8192; i++)
		wire_send(&wire, SERVER, 0, NULL, 128 * KIB);
	exchange(&wire, 1, 2);
	assert_string_equal(wire_finish(&wire), "GET http://h/ 200 5368709120\n" ONE_GET);
	assert_int_equal(wire.result.requests_exact, 1);
	assert_int_equal(wire.result.figures.wire_bytes_down,
			 connection(&wire, 0)->wire_bytes_down);
}

TEST(a_hole_inside_a_body_keeps_the_count_but_not_the_claim)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	wire_say(&wire, CLIENT, GET);
	wire_say(&wire, SERVER, "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n");
	wire.seqs[SERVER] += 100;
	exchange(&wire, 1, 2);
	assert_string_equal(wire_finish(&wire), "GET http://h/ 200 100\n" ONE_GET);
	assert_string_equal(wire_reason(&wire), "some of its packets are missing from the capture");
	assert_int_equal(wire.result.requests_exact, 0);
}

TEST(a_whole_exchange_that_is_missing_is_estimated)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	wire.seqs[CLIENT] += 30;
	wire_say(&wire, SERVER, OK2);
	exchange(&wire, 1, 2);
	assert_string_equal(wire_finish(&wire), "- - 200 2 +30 ~\n" ONE_GET);
}

TEST(too_much_behind_a_hole_stops_the_wait)
{
	static const char filler[60000];
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	wire_say(&wire, CLIENT, GET);
	wire.seqs[SERVER] += 100;
	for (size_t sent = 0; sent <= MOST_HELD_BYTES; sent += sizeof filler)
		wire_send(&wire, SERVER, 0, filler, sizeof filler);
	wire_finish(&wire);
	assert_string_equal(wire_reason(&wire), "too much of it arrived out of order");
}

TEST(too_many_open_flows_cost_the_idlest)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	for (int i = 0; i <= MOST_OPEN_FLOWS; i++) {
		wire.ports[SERVER] = (uint16_t)(80 + i / 30000);
		wire.ports[CLIENT] = (uint16_t)(10000 + i % 30000);
		wire_connect(&wire);
	}
	exchange(&wire, 1, 2);
	assert_string_equal(wire_finish(&wire), ONE_GET);
	assert_string_equal(wire_reason(&wire), "it was one of too many open connections");
	assert_null(connection(&wire, 1)->opaque_reason);
}

TEST(tells_copies_from_retransmissions_and_reused_ports)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	uint32_t seq = wire.seqs[CLIENT], ack = wire.seqs[SERVER];
	for (int i = 0; i < 4; i++) {
		wire.interface = (uint32_t)i % 2;
		wire_segment(&wire, CLIENT, seq, ack, TCP_ACK, GET, strlen(GET));
	}
	wire.interface = 0;
	wire.seqs[CLIENT] += strlen(GET);
	wire_say(&wire, SERVER, OK2);
	wire.ports[CLIENT]--;
	wire_connect(&wire);
	exchange(&wire, 1, 2);
	assert_string_equal(wire_finish(&wire), ONE_GET ONE_GET);
	assert_int_equal(connection(&wire, 0)->packets_up, 4);
	assert_int_equal(connection(&wire, 0)->retransmits, 1);
	assert_string_equal(connection(&wire, 1)->local, connection(&wire, 0)->local);
}

static void add_frame(struct wire *wire, int link_type, const char *bytes, size_t length)
{
	dissector_add_packet(
		wire->dissector,
		&(struct packet){ 0, link_type, (const uint8_t *)bytes, length, length });
}
#define ADD_FRAME(wire, link_type, text) add_frame(wire, link_type, text, sizeof(text) - 1)
#define IPV6(length, next) "\x60\0\0\0\0" length next "\x40" ADDRESS6("\1") ADDRESS6("\2")
#define ADDRESS6(last) "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0" last
#define IPV4(length, place, protocol) \
	"\x45\0\0" length "\0\7" place "\x40" protocol "\0\0\x0a\0\0\1\x0a\0\0\2"

TEST(dns_in_fragments_counts_as_bytes_and_quic_as_unknown)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	ADD_FRAME(&wire, LINK_RAW,
		  IPV6("\x18", "\0") "\x2c\0\1\4\0\0\0\0\x11\0\0\1\0\0\0\7\x80\0\0\x35\0\x0c\0\0");
	ADD_FRAME(&wire, LINK_RAW, IPV6("\x0c", "\x2c") "\x11\0\0\x08\0\0\0\7rest");
	for (int copy = 0; copy < 2; copy++)
		ADD_FRAME(&wire, 113,
			  "\0\4\0\1\0\6\0\0\0\0\0\0\0\0\x08\0" IPV4(
				  "\x21", "\0\0", "\x11") "\x80\0\x11\x51\0\x0d\0\0\xc0\0\0\0\1");
	assert_string_equal(wire_finish(&wire), "");
	assert_string_equal(connection(&wire, 0)->protocol, "DNS");
	assert_string_equal(connection(&wire, 0)->peer, "[::2]:53");
	assert_int_equal(connection(&wire, 0)->wire_bytes_up, 64 + 52);
	assert_string_equal(wire_reason(&wire), "");
	assert_string_equal(connection(&wire, 1)->protocol, "QUIC");
	assert_int_equal(wire.result.figures.packets_up, 3);
	assert_int_equal(wire.result.figures.connections, 0);
	assert_int_equal(wire.result.requests_exact, 0);
	assert_int_equal(wire.result.requests_lower_bound, 1);
}

TEST(reads_tcp_in_fragments)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	ADD_FRAME(
		&wire, LINK_RAW,
		IPV4("\x2c", "\x20\0", "\6") "\4\1\0\x50\0\0\0\1\0\0\0\1\x50\x10\0\0\0\0\0\0GET ");
	ADD_FRAME(&wire, LINK_RAW, IPV4("\x2b", "\0\3", "\6") "/ HTTP/1.1\r\nHost: h\r\n\r\n");
	wire.seqs[CLIENT] += strlen(GET);
	wire_say(&wire, SERVER, OK2);
	assert_string_equal(wire_finish(&wire), ONE_GET);
	assert_int_equal(wire.result.requests_exact, 1);
}

/* The case serves port 80 to a stranger, and port 81 to itself, which shows only at the answer. */
static unsigned case_serves(void *user, const struct flow_ends *flow)
{
	int *questions = user;
	if (flow->destination_port == 80)
		return CASE_HAS_DESTINATION;
	return (*questions)++ ? CASE_HAS_SOURCE | CASE_HAS_DESTINATION : CASE_HAS_SOURCE;
}

TEST(down_is_toward_a_case_that_serves_and_its_own_chatter_is_left_out)
{
	int questions = 0;
	scoped_wire struct wire wire;
	wire_start(&wire, &(struct dissector_hooks){ &questions, case_serves }, false);
	for (uint16_t port = 80; port <= 81; port++) {
		wire.ports[SERVER] = port;
		wire_connect(&wire);
		exchange(&wire, 1, 2);
	}
	assert_string_equal(wire_finish(&wire), ONE_GET);
	const struct figures *figures = &wire.result.figures;
	assert_int_equal(figures->connections, 1);
	assert_int_equal(figures->packets_down, 3);
	assert_int_equal(figures->packets_up, 2);
	assert_int_equal(figures->body_bytes_up, 2);
	assert_int_equal(figures->body_bytes_down, 0);
	assert_string_equal(connection(&wire, 0)->local, "10.0.0.2:80");
	assert_int_equal(connection(&wire, 0)->packets_down, 3);
	assert_true(connection(&wire, 1)->internal);
}

TEST(shares_requests_and_time_in_flight_among_phases)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	const int64_t times_ms[][2] = { { 10, 150 }, { 110, 130 }, { 120, 140 }, { 310, 320 } };
	for (size_t i = 0; i < ARRAY_LENGTH(times_ms); i++) {
		wire.time_ns = times_ms[i][0] * NS_PER_MS;
		wire_connect(&wire);
		exchange(&wire, times_ms[i][0], times_ms[i][1]);
	}
	exchange(&wire, 320, 325);
	result_enter_phase(&wire.result, "read", 0.1);
	result_enter_phase(&wire.result, "think", 0.2);
	result_enter_phase(&wire.result, "read", 0.3);
	wire.result.measure = "read";
	wire_finish(&wire);
	const struct figures *read = &wire.result.figures;
	const struct phase *phases = wire.result.phases.items;
	assert_int_equal(read->requests, 4);
	assert_int_equal(read->connections, 3);
	assert_int_equal(read->max_concurrency, 2);
	assert_int_equal(read->body_bytes_down, 8);
	assert_seconds(read->in_flight_s, 0.030 + 0.015);
	assert_seconds(phases[0].figures.in_flight_s, 0.140);
	assert_int_equal(phases[0].figures.packets_down, 1);
	assert_int_equal(phases[2].figures.requests, 0);
}

TEST(a_phase_that_never_began_has_no_figures_and_drops_spoil_the_claim)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	wire_say(&wire, CLIENT, GET);
	wire.result.measure = "read";
	wire.result.total_s = 3;
	wire.result.dropped_packets = 1;
	wire_finish(&wire);
	assert_int_equal(wire.result.figures.requests, UNKNOWN);
	assert_seconds(wire.result.phases.items[0].figures.in_flight_s, 3);
	assert_int_equal(wire.result.requests_exact, 0);
}

TEST(a_late_boundary_divides_many_packets_exactly)
{
	scoped_wire struct wire wire;
	wire_start(&wire, NULL, false);
	wire_connect(&wire);
	for (wire.time_ns = 0; wire.time_ns < 300000; wire.time_ns++) {
		wire_send(&wire, SERVER, 0, NULL, 0);
		if (wire.time_ns == 130000)
			dissector_add_boundary(wire.dissector, 100001);
	}
	result_enter_phase(&wire.result, "read", seconds_from_ns(100001));
	wire_finish(&wire);
	assert_int_equal(wire.result.phases.items[0].figures.packets_down, 1 + 100001);
	assert_int_equal(wire.result.phases.items[1].figures.packets_down, 300000 - 100001);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_five_gibibytes_in_big_tcp_packets_to_the_byte),
		cmocka_unit_test(a_hole_inside_a_body_keeps_the_count_but_not_the_claim),
		cmocka_unit_test(a_whole_exchange_that_is_missing_is_estimated),
		cmocka_unit_test(too_much_behind_a_hole_stops_the_wait),
		cmocka_unit_test(too_many_open_flows_cost_the_idlest),
		cmocka_unit_test(tells_copies_from_retransmissions_and_reused_ports),
		cmocka_unit_test(dns_in_fragments_counts_as_bytes_and_quic_as_unknown),
		cmocka_unit_test(reads_tcp_in_fragments),
		cmocka_unit_test(down_is_toward_a_case_that_serves_and_its_own_chatter_is_left_out),
		cmocka_unit_test(shares_requests_and_time_in_flight_among_phases),
		cmocka_unit_test(a_phase_that_never_began_has_no_figures_and_drops_spoil_the_claim),
		cmocka_unit_test(a_late_boundary_divides_many_packets_exactly),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
