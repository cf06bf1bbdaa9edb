#include "capture/packets/savefile.h"
#include "tests/unit.h"

/* Big-endian pcapng blocks, all shorter than 256 bytes. */
#define WORD(byte) "\0\0\0" byte
#define BLOCK(type, length, body) \
	type WORD(length)         \
	body WORD(length)
#define SECTION BLOCK("\n\r\r\n", "\x1c", "\x1a\x2b\x3c\x4d\0\1\0\0" WORD("\0") WORD("\0"))
#define INTERFACE_SNAPPING_AT_5 BLOCK(WORD("\1"), "\x14", "\0\1\0\0" WORD("\5"))
#define PACKET_AFTER_3_DROPS                                                                 \
	BLOCK(WORD("\6"), "\x30",                                                            \
	      WORD("\0") WORD("\0") WORD("\0") WORD("\1") WORD("\1") "x\0\0\0"               \
								     "\0\4\0\x08" WORD("\0") \
									     WORD("\3"))

static void keep_packet(void *user, const struct packet *packet)
{
	*(struct packet *)user = *packet;
}

/* Returns the packets that the file says were dropped. */
static int64_t parse(const char *bytes, size_t length, struct packet *last)
{
	struct savefile file = { .hooks = { last, keep_packet } };
	assert_int_equal(savefile_parse(&file, (const uint8_t *)bytes, length), length);
	int64_t dropped = savefile_dropped_packets(&file);
	savefile_free(&file);
	return dropped;
}

static void the_padding_of_a_simple_packet_is_not_its_data(void **state)
{
	static const char bytes[] = SECTION INTERFACE_SNAPPING_AT_5 BLOCK(
		WORD("\3"), "\x18", WORD("\x40") "hello\0\0\0");
	struct packet packet = { 0 };
	(void)state;
	assert_int_equal(parse(bytes, sizeof bytes - 1, &packet), UNKNOWN);
	assert_int_equal(packet.captured_bytes, 5);
	assert_int_equal(packet.frame_bytes, 64);
}

static void drops_between_packets_add_up(void **state)
{
	static const char bytes[] =
		SECTION INTERFACE_SNAPPING_AT_5 PACKET_AFTER_3_DROPS PACKET_AFTER_3_DROPS;
	struct packet packet;
	(void)state;
	assert_int_equal(parse(bytes, sizeof bytes - 1, &packet), 6);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_padding_of_a_simple_packet_is_not_its_data),
		cmocka_unit_test(drops_between_packets_add_up),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
