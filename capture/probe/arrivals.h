/*
 * When the bytes that a program reads from a socket had arrived, and how long it left them unread.
 * The probe stamps the read; so this goes by what it found waiting in the kernel before.
 */
#pragma once

#include "capture/parse/parser.h"

struct arrivals { /* All zeros is the start of a connection. */
	int64_t waiting_bytes;
	double first_s, last_s; /* Of those. */
	/* The latest stretch of time in which something lay unread, and the sum of earlier ones. */
	double unread_from_s, unread_to_s, earlier_unread_s;
};

void arrivals_add_waiting(struct arrivals *arrivals, int64_t bytes, double first_s, double last_s);
/* Takes from the front of a read those bytes that arrived together, and gives them their times. */
struct piece arrivals_take(struct arrivals *arrivals, struct piece *read);
