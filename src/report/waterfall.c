#include "report/waterfall.h"

void waterfall_print(const struct result *result)
{
	(void)result;
}
