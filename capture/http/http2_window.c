#include "capture/http/http2_window.h"

#include <math.h>

#include "base/memory.h"

void http2_window_grant(struct http2_window *window, int64_t more_bytes)
{
	size_t slots = ARRAY_LENGTH(window->edges);
	int64_t edge = window->edges[(window->grants + slots - 1) % slots] + more_bytes;
	window->edges[window->grants++ % slots] = edge;
	if (edge - window->sent_bytes > window->size_bytes)
		window->size_bytes = edge - window->sent_bytes;
}

double http2_window_use(struct http2_window *window, size_t bytes, double start_s, double end_s)
{
	if (!bytes)
		return 0;
	double waited_s = window->is_at_edge ? fmax(start_s - window->latest_s, 0) : 0;
	window->sent_bytes += (int64_t)bytes;
	window->latest_s = end_s;
	window->is_at_edge = false;
	for (size_t i = 0; i < ARRAY_LENGTH(window->edges); i++)
		window->is_at_edge |= window->edges[i] == window->sent_bytes;
	return waited_s;
}
