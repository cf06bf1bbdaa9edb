/*
 * Drives a libcurl multi handle by epoll. curl_multi_perform visits every transfer whenever one has
 * something to do, which with a hundred in flight costs more than the transfers themselves.
 */
#pragma once

#include <curl/curl.h>
#include <stdbool.h>
#include <stdint.h>

struct poller { /* It must not move while it is open. */
	CURLM *multi;
	int epoll_fd, wake_fd;
	int64_t timer_at_ns; /* libcurl's; 0 if it has none. */
};

bool poller_open(struct poller *poller); /* Leaves `multi` NULL if it fails. */
void poller_close(struct poller *poller);

/* Waits until something happens, or for `most_ns`, and lets libcurl deal with it. */
void poller_turn(struct poller *poller, int64_t most_ns);
void poller_wake(struct poller *poller); /* From any thread. */
