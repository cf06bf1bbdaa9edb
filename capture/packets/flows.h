/* Sorts packets into connections, counts each packet once, and passes TCP on to be read. */
#pragma once

#include "capture/packets/frame.h"
#include "capture/packets/packet_log.h"
#include "capture/parse/parser.h"

struct flow_list {
	TAILQ_HEAD(, flow) flows; /* The longest idle first. */
	size_t count;
};

struct flows {
	struct dissection *dissection;
	struct dissector_hooks hooks;
	struct map by_ends;
	/* When too many are open, those go first that have no request to lose. */
	struct flow_list open, expendable, closed;
	bool lost_track; /* There were too many even so. */
	size_t held_bytes;
	int64_t first_ns; /* The time of the first packet, from which the ledger's times count. */
	struct packet_log log;
};

void flows_init(struct flows *flows, struct dissection *dissection,
		const struct dissector_hooks *hooks);
void flows_add(struct flows *flows, const struct packet *packet, const struct datagram *datagram);
void flows_close_all(struct flows *flows);
void flows_free(struct flows *flows); /* After flows_close_all. */
