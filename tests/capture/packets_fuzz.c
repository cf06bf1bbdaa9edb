/* Each step is a frame. Its flags pick the link type, the device, a pause and a snap length. */
#include "base/clock.h"
#include "tests/capture/fuzz.h"

static unsigned case_ends(void *user, const struct flow_ends *flow)
{
	(void)user;
	return flow->source_port % 16 < 4 ? flow->source_port % 4 : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const int link_types[] = { 1, 101, 113, 276 };
	struct dissector *dissector =
		dissector_new(&(struct dissector_hooks){ .case_ends = case_ends }, false);
	int64_t time_ns = 0;
	for (struct cursor in = { data, size, false }; in.left;) {
		uint32_t flags;
		struct cursor frame = next_step(&in, &flags);
		time_ns += flags & 0x10 ? 2 * NS_PER_S : flags & 0x20 ? -NS_PER_MS : 1000;
		struct packet packet = { time_ns,
					 link_types[flags % 4],
					 frame.at,
					 frame.left,
					 frame.left + (flags & 0x08 ? 5000 : 0),
					 flags & 0x04 };
		dissector_add_packet(dissector, &packet);
	}
	scoped_result struct result result;
	result_init(&result);
	finish_into(dissector, &result);
	dissector_free(dissector);
	check_result(&result);
	return 0;
}
