/*
 * Parses pcap and pcapng. libpcap's own parser hides embedded secrets and drop counts, and refuses
 * files whose interfaces differ in link type.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "capture/packets/dissector.h"

struct savefile_hooks { /* What they are given is valid only during the call. */
	void *user;
	void (*on_packet)(void *user, const struct packet *packet);
	void (*on_secrets)(void *user, const char *lines, size_t length);
};

struct savefile_interface {
	int link_type;
	uint64_t ticks_per_s;
	int64_t offset_s;
	int64_t dropped_packets; /* From its statistics; UNKNOWN without. */
	int64_t dropped_between; /* What its packets say was lost before each. */
	size_t snap_bytes;	 /* 0: no limit. */
};

struct savefile { /* Set `hooks`, and leave the rest zero. */
	struct savefile_hooks hooks;
	enum { SAVEFILE_UNKNOWN, SAVEFILE_PCAP, SAVEFILE_PCAPNG } format;
	bool big_endian;
	ARRAY(struct savefile_interface) interfaces; /* Of all sections. */
	size_t section_start;			     /* Its first interface. */
	int64_t latest_ns;
};

/*
 * Consumes whole records, and returns how many bytes they were; offer the rest again with more.
 * Returns -1 where the bytes make no sense: `format` then tells a damaged capture from none.
 */
ssize_t savefile_parse(struct savefile *file, const uint8_t *bytes, size_t length);
int64_t savefile_dropped_packets(const struct savefile *file); /* UNKNOWN unless the file tells. */
void savefile_free(struct savefile *file);
