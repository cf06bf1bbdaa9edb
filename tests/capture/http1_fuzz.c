#include "capture/http/http1.h"
#include "tests/capture/fuzz.h"

static struct parser *start(const struct layer *layer)
{
	return http1_new(layer, channel_new);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_parser(start, (struct cursor){ data, size, false });
	return 0;
}
