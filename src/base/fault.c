#include "base/fault.h"

const char *const fault_names[FAULT_COUNT + 1] = {
	[FAULT_ERROR_503] = "error_503",
	[FAULT_ERROR_429] = "error_429",
	[FAULT_RESET] = "reset",
	[FAULT_STALL] = "stall",
	[FAULT_TRUNCATE] = "truncate",
	[FAULT_REDIRECT] = "redirect",
	[FAULT_IGNORE_RANGE] = "ignore_range",
	[FAULT_CLOSE] = "close",
};
