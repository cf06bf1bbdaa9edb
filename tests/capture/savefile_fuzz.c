/* The input is a capture file, offered in two parts and dissected to the end. */
#include "capture/packets/savefile.h"
#include "tests/capture/fuzz.h"

static void on_packet(void *user, const struct packet *packet)
{
	dissector_add_packet(user, packet);
}

static void on_secrets(void *user, const char *lines, size_t length)
{
	dissector_add_keys(user, lines, length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct dissector *dissector = dissector_new(NULL, false);
	struct savefile file = { .hooks = { dissector, on_packet, on_secrets } };
	ssize_t used = savefile_parse(&file, data, size / 2);
	if (used >= 0)
		savefile_parse(&file, data + used, size - (size_t)used);
	scoped_result struct result result;
	result_init(&result);
	result.dropped_packets = savefile_dropped_packets(&file);
	finish_into(dissector, &result);
	dissector_free(dissector);
	savefile_free(&file);
	check_result(&result);
	return 0;
}
