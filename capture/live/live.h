/* The capture thread: reads one libpcap handle for a whole batch, and dissects one run at a time.
 */
#pragma once

#include "base/strlist.h"
#include "capture/source.h"

struct live_options {
	struct pcap *pcap; /* Activated, and still the caller's. */
	int flow_map_fd; /* The kernel's map of the cases' flows; -1 where filters pick instead. */
	const char *filter; /* The user's expression, or NULL. */
	bool headers_only;
	struct strlist keylog_paths; /* Followed as they grow; a file need not exist yet. */
	const char *save_pcap;	     /* A pcapng to write, or NULL. */
	bool save_keys;
};

struct capture_source *live_open(const struct live_options *options,
				 struct error *err); /* NULL: failed. */
