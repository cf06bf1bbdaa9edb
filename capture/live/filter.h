/* pcap-filter(7) expressions, applied from the IP header on, whatever the link. */
#pragma once

#include <pcap/pcap.h>
#include <stdbool.h>

#include "base/error.h"

/* A match keeps `snap_bytes` of the packet. Free the program with pcap_freecode. */
int filter_compile(const char *expression, int snap_bytes, struct bpf_program *program,
		   struct error *err);
bool filter_matches(const struct bpf_program *program, const uint8_t *ip, size_t captured_bytes,
		    size_t ip_bytes);

/* Has the kernel apply it to a cooked capture's socket. NULL drops everything. */
int filter_install(int packet_fd, const struct bpf_program *program, struct error *err);
int filter_lock(int packet_fd, struct error *err); /* No other can be installed. */
