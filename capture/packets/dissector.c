#include "capture/packets/dissector.h"

#include "capture/ledger/dissection.h"
#include "capture/packets/flows.h"

struct dissector {
	struct dissection dissection;
	struct flows flows;
	struct fragment_memory fragments;
};

struct dissector *dissector_new(const struct dissector_hooks *hooks, bool headers_only)
{
	struct dissector *dissector = xcalloc(1, sizeof *dissector);
	dissection_init(&dissector->dissection);
	dissector->dissection.headers_only = headers_only;
	flows_init(&dissector->flows, &dissector->dissection,
		   hooks ? hooks : &(struct dissector_hooks){ 0 });
	return dissector;
}

void dissector_free(struct dissector *dissector)
{
	if (!dissector)
		return;
	flows_close_all(&dissector->flows);
	flows_free(&dissector->flows);
	dissection_free(&dissector->dissection);
	free(dissector);
}

void dissector_add_packet(struct dissector *dissector, const struct packet *packet)
{
	struct datagram datagram;
	if (!frame_decode(packet, &dissector->fragments, &datagram))
		return;
	flows_add(&dissector->flows, packet, &datagram);
	dissection_look_for_keys(&dissector->dissection, dissector->flows.hooks.want_keys,
				 dissector->flows.hooks.user);
}

void dissector_add_keys(struct dissector *dissector, const char *lines, size_t length)
{
	keyring_add_lines(&dissector->dissection.keyring, lines, length);
}

bool dissector_had_late_keys(const struct dissector *dissector)
{
	return dissector->dissection.keyring.had_late_keys;
}

bool dissector_lost_track(const struct dissector *dissector)
{
	return dissector->flows.lost_track;
}

void dissector_add_boundary(struct dissector *dissector, int64_t time_ns)
{
	packet_log_add_boundary(&dissector->flows.log, time_ns);
}

struct capture_totals dissector_totals(const struct dissector *dissector)
{
	return (struct capture_totals){ (int64_t)dissector->dissection.ledger.requests.count,
					dissector->flows.log.bytes_down };
}

void dissector_peek(struct dissector *dissector, const struct run_block *block,
		    struct capture_report *report)
{
	struct flows *flows = &dissector->flows;
	if (flows->hooks.want_keys)
		flows->hooks.want_keys(flows->hooks.user);
	if (dissection_peek(&dissector->dissection, flows->first_ns, block, report))
		packet_log_tally(&flows->log, &block->timeline, &report->figures);
}

void dissector_finish(struct dissector *dissector, const struct run_timeline *run,
		      struct capture_report *report)
{
	struct flows *flows = &dissector->flows;
	flows_close_all(flows);
	if (flows->hooks.want_keys)
		flows->hooks.want_keys(flows->hooks.user);
	dissection_finish(&dissector->dissection, flows->first_ns, run, report);
	packet_log_tally(&flows->log, run, &report->figures);
}
