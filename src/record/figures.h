/*
 * What is measured over a run or one of its phases.
 *
 * Throughout record/, a value that is not known is UNKNOWN, NAN or NULL by its type, and is stored
 * as SQL NULL. Times are seconds from the case's exec, and "down" is toward the case.
 */
#pragma once

#include <math.h>
#include <stdint.h>

#define UNKNOWN INT64_C(-1)

struct figures {
	double wall_s, user_s, system_s;
	int64_t requests, connections;
	int64_t packets_down, packets_up;
	int64_t wire_bytes_down, wire_bytes_up; /* IP packet bytes. */
	int64_t body_bytes_down, body_bytes_up; /* HTTP payload, de-chunked but not decoded. */
	double in_flight_s;			/* With at least one request unanswered. */
	int64_t max_concurrency;
};

#define FIGURES_UNKNOWN                                                                         \
	((struct figures){ NAN, NAN, NAN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, \
			   UNKNOWN, UNKNOWN, NAN, UNKNOWN })
