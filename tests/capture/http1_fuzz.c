#include "capture/http1.h"
#include "tests/capture/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(http1_new, (struct cursor){ data, size, false });
	return 0;
}
