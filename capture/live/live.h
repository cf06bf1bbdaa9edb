/* The capture thread: reads one libpcap handle for a whole batch, and dissects one run at a time.
 */
#pragma once

#include "base/strlist.h"
#include "capture/source.h"

#ifdef HAVE_BPF
#define WHY_NOT_BY_PROCESS "the kernel refuses cgroups or BPF here"
#else
#define WHY_NOT_BY_PROCESS "netbench was built without libbpf and clang"
#endif

enum picking {			/* How the case's packets are told from other people's. */
	       PICK_BY_PROCESS, /* The kernel knows the flows of the case's cgroup. */
	       PICK_BY_FILTER,	/* The user's expression says which they are. */
	       PICK_BY_ORIGIN,	/* They are those of each run's embedded origin. */
};

struct live_options {
	struct pcap *pcap; /* Activated, and still the caller's. */
	enum picking picking;
	int flow_map_fd;    /* For PICK_BY_PROCESS: the kernel's map of the cases' flows. */
	const char *filter; /* The user's expression, or NULL. */
	bool headers_only;
	struct strlist keylog_paths; /* Followed as they grow; a file need not exist yet. */
	const char *save_pcap;	     /* A pcapng to write, or NULL. */
	bool save_keys;
};

struct capture_source *live_open(const struct live_options *options,
				 struct error *err); /* NULL: failed. */
