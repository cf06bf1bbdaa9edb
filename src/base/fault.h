/* The faults that the origin can inject, by the names that suites and `netbench serve` use. */
#pragma once

enum fault {
	/* Failures: a request meets one at most. */
	FAULT_ERROR_503,
	FAULT_ERROR_429,
	FAULT_RESET,
	FAULT_STALL,
	FAULT_TRUNCATE,
	/* Habits of a server, each drawn by itself for requests that do not fail. */
	FAULT_REDIRECT,
	FAULT_IGNORE_RANGE,
	FAULT_CLOSE,
	FAULT_COUNT,
};

extern const char *const fault_names[FAULT_COUNT + 1]; /* Ends in NULL. */
