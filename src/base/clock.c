#include "base/clock.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

int64_t clock_now_ns(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_date_ns(void)
{
	return read_clock(CLOCK_REALTIME);
}

void clock_sleep_until(int64_t monotonic_ns)
{
	struct timespec until = { monotonic_ns / NS_PER_S, monotonic_ns % NS_PER_S };
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		continue;
}

struct date_text clock_format_date(int64_t date_ns)
{
	struct date_text date;
	struct tm fields;
	if (date_ns < 0)
		date_ns = 0;
	time_t seconds = date_ns / NS_PER_S;
	size_t length = strftime(date.text, sizeof date.text, "%FT%T", gmtime_r(&seconds, &fields));
	snprintf(date.text + length, sizeof date.text - length, ".%03dZ",
		 (int)(date_ns % NS_PER_S / NS_PER_MS));
	return date;
}
