/* A thread that empties the kernel's ring of packets, and knows when it has caught up. */
#pragma once

#include <pcap/pcap.h>
#include <stdint.h>

#include "base/error.h"

struct ring_reader { /* Called on either thread, but never on both at once. */
	void *user;
	void (*on_packet)(void *user, const struct pcap_pkthdr *header, const uint8_t *bytes);
	void (*on_pause)(void *user); /* After each handful of packets. */
};

struct ring;
/* The thread takes the highest priority that it may; then CAP_SYS_NICE is given up. NULL: failed */
struct ring *ring_open(pcap_t *pcap, const struct ring_reader *reader, struct error *err);
void ring_close(struct ring *ring); /* Accepts NULL. */

/* The reader gets the packets that reach the ring from now on. */
int ring_start(struct ring *ring, struct error *err);
/*
 * Returns once the reader has had every packet that reached the ring before this call, and leaves
 * it alone until ring_resume. The result counts those since ring_start that it will never get.
 */
int64_t ring_pause(struct ring *ring);
int ring_resume(struct ring *ring, struct error *err); /* -1 if the capture has failed. */
/* As ring_pause, but the reader gets no more packets until ring_start. */
int ring_stop(struct ring *ring, int64_t *dropped_packets, struct error *err);
