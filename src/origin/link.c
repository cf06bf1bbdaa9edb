#include "origin/link.h"

#include <sys/param.h>

#include "base/clock.h"

/* Shorter slices would be smoother, and cost more wake-ups. */
#define SLICE_NS 1e6
#define SLICE_LEAST_BYTES 1460
#define SLICE_MOST_BYTES 65536
/* A sender that was woken late makes up this much, so that a busy machine still gets the rate. */
#define CATCH_UP_NS (50 * NS_PER_MS)

/* Linux's defaults: the first window, what a send buffer keeps in flight, and the least time-out.
 */
#define WINDOW_FIRST_BYTES (INT64_C(10) * 1448)
#define WINDOW_MOST_BYTES (INT64_C(3) << 20)
#define LEAST_TIMEOUT_NS (200 * NS_PER_MS)

struct link link_of_mbit(double mbit_per_s)
{
	return (struct link){ .ns_per_byte = mbit_per_s > 0 ? 8e3 / mbit_per_s : 0 };
}

int64_t link_slice_bytes(const struct link *link)
{
	if (link->ns_per_byte == 0)
		return INT64_MAX;
	return (int64_t)MAX(SLICE_LEAST_BYTES, MIN(SLICE_NS / link->ns_per_byte, SLICE_MOST_BYTES));
}

int64_t link_book(struct link *link, int64_t bytes, int64_t ready_ns, int64_t now_ns)
{
	if (link->ns_per_byte == 0)
		return now_ns;
	int64_t start_ns = MAX(link->free_ns, MAX(ready_ns, now_ns - CATCH_UP_NS));
	link->free_ns = start_ns + (int64_t)((double)bytes * link->ns_per_byte);
	return link->free_ns;
}

int64_t window_book(struct window *window, int64_t *bytes, int64_t ready_ns)
{
	if (!window->round_trip_ns)
		return ready_ns;
	int64_t acknowledged_ns = window->opened_ns + window->round_trip_ns;
	if (window->sent_bytes == window->size_bytes || ready_ns >= acknowledged_ns) {
		int64_t size_bytes =
			MIN(MAX(window->size_bytes, 2 * window->sent_bytes), WINDOW_MOST_BYTES);
		/* An idle connection loses half its window with each time-out (RFC 2861). */
		int64_t halvings = MAX(0, ready_ns - window->opened_ns) /
				   (window->round_trip_ns + LEAST_TIMEOUT_NS);
		window->size_bytes = MAX(size_bytes >> MIN(halvings, 32), WINDOW_FIRST_BYTES);
		window->sent_bytes = 0;
		window->opened_ns = MAX(ready_ns, acknowledged_ns);
	}
	*bytes = MIN(*bytes, window->size_bytes - window->sent_bytes);
	window->sent_bytes += *bytes;
	return window->opened_ns;
}
