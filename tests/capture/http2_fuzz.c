#include "capture/http2.h"
#include "tests/capture/fuzz.h"

static struct reader *start(const struct site *site)
{
	return http2_new(site, NO_ROW);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(start, (struct cursor){ data, size, false });
	return 0;
}
