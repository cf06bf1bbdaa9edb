#include "capture/http/http2.h"
#include "tests/capture/fuzz.h"

static struct parser *start(const struct layer *layer)
{
	return http2_new(layer, NO_ROW);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_parser(start, (struct cursor){ data, size, false });
	return 0;
}
