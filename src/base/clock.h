/* The one clock that every interval is timed on, and dates. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_S INT64_C(1000000000)
#define NS_PER_MS INT64_C(1000000)

int64_t clock_now_ns(void);  /* CLOCK_MONOTONIC */
int64_t clock_date_ns(void); /* CLOCK_REALTIME: since 1970 */
void clock_sleep_until(int64_t monotonic_ns);

static inline double seconds_from_ns(int64_t ns)
{
	return (double)ns / 1e9;
}

static inline int64_t ns_from_seconds(double seconds)
{
	return (int64_t)(seconds * 1e9);
}

static inline struct timespec timespec_from_ns(int64_t ns)
{
	return (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
}

struct date_text {
	char text[40];
};
/* ISO 8601 in UTC, to the millisecond: 2025-01-02T03:04:05.678Z. */
struct date_text clock_format_date(int64_t date_ns);
