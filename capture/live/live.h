/* The capture thread: reads one libpcap handle for a whole batch, and dissects one run at a time.
 */
#pragma once

#include "base/error.h"
#include "base/strlist.h"
#include "capture/dissector.h"
#include "record/planned_run.h"

struct live_options {
	struct pcap *pcap; /* Activated, and still the caller's. */
	int flow_map_fd; /* The kernel's map of the cases' flows; -1 where filters pick instead. */
	const char *filter; /* The user's expression, or NULL. */
	bool headers_only;
	struct strlist keylog_paths; /* Followed as they grow; a file need not exist yet. */
	const char *save_pcap;	     /* A pcapng to write, or NULL. */
	bool save_keys;
};

struct live;
struct live *live_open(const struct live_options *options, struct error *err); /* NULL: failed */
void live_close(struct live *live);					       /* Accepts NULL. */

/* Whether this run's packets can be told from other people's; the error says what to pass. */
int live_check_attribution(const struct live *live, bool has_origin, struct error *err);

/* Before the fork, or the first SYN is lost. */
int live_begin_run(struct live *live, const struct planned_run *run, struct error *err);
/* From the runner's thread, whenever it adds a span to the result. */
void live_add_boundary(struct live *live, int64_t monotonic_ns);
struct dissector_totals live_totals(struct live *live);
/* Drains the ring, sets attribution and dropped_packets, then as dissector_finish. */
int live_end_run(struct live *live, int64_t exec_monotonic_ns, struct result *result,
		 struct error *err);
