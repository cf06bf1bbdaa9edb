#include "capture/dissector.h"

#include "base/clock.h"
#include "capture/bounds.h"
#include "capture/flows.h"
#include "capture/tally.h"

#define SWAP(a, b)                        \
	do {                              \
		__typeof__(a) was_ = (a); \
		(a) = (b);                \
		(b) = was_;               \
	} while (0)

struct dissector {
	struct dissection dissection;
	struct flows flows;
	struct fragment_memory fragments;
};

struct dissector *dissector_new(const struct dissector_hooks *hooks, bool headers_only)
{
	struct dissector *dissector = xcalloc(1, sizeof *dissector);
	dissector->dissection.headers_only = headers_only;
	keyring_init(&dissector->dissection.keyring);
	flows_init(&dissector->flows, &dissector->dissection,
		   hooks ? hooks : &(struct dissector_hooks){ 0 });
	return dissector;
}

void dissector_free(struct dissector *dissector)
{
	if (!dissector)
		return;
	flows_close_all(&dissector->flows);
	keyring_trim(&dissector->dissection.keyring, 0);
	flows_free(&dissector->flows);
	keyring_free(&dissector->dissection.keyring);
	ledger_free(&dissector->dissection.ledger);
	free(dissector);
}

/* Between packets only, since new keys set the readers going. */
static void look_for_keys(struct dissector *dissector, size_t most_queued_bytes)
{
	struct keyring *keyring = &dissector->dissection.keyring;
	const struct dissector_hooks *hooks = &dissector->flows.hooks;
	if (hooks->want_keys && keyring->queued_bytes &&
	    (keyring->is_lacking || keyring->queued_bytes > most_queued_bytes))
		hooks->want_keys(hooks->user);
	keyring->is_lacking = false;
	keyring_trim(keyring, most_queued_bytes);
}

void dissector_add_packet(struct dissector *dissector, const struct packet *packet)
{
	struct datagram datagram;
	if (!frame_decode(packet, &dissector->fragments, &datagram))
		return;
	flows_add(&dissector->flows, packet, &datagram);
	look_for_keys(dissector, MOST_BYTES_AWAITING_KEYS);
}

void dissector_add_keys(struct dissector *dissector, const char *lines, size_t length)
{
	keyring_add_lines(&dissector->dissection.keyring, lines, length);
}

bool dissector_had_late_keys(const struct dissector *dissector)
{
	return dissector->dissection.keyring.had_late_keys;
}

void dissector_add_boundary(struct dissector *dissector, int64_t time_ns)
{
	timeline_add_boundary(&dissector->flows.timeline, time_ns);
}

struct capture_totals dissector_totals(const struct dissector *dissector)
{
	return (struct capture_totals){ (int64_t)dissector->dissection.ledger.requests.count,
					dissector->flows.timeline.bytes_down };
}

static void finish_connection(struct ledger *ledger, struct connection *row, bool case_is_server,
			      double shift_s)
{
	row->start_s += shift_s;
	row->end_s += shift_s;
	if (case_is_server) {
		SWAP(row->local, row->peer);
		SWAP(row->packets_down, row->packets_up);
		SWAP(row->wire_bytes_down, row->wire_bytes_up);
		SWAP(row->frame_bytes_down, row->frame_bytes_up);
	}
	if (!row->protocol && row->opaque_reason)
		row->protocol = "opaque";
	/* The readers use constants for these, but equal texts must share an address. */
	const char **texts[] = { &row->transport, &row->protocol, &row->tls, &row->opaque_reason };
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		*texts[i] = map_intern(&ledger->strings, *texts[i]);
}

/* Until the tally, `phase` holds the order of reading, which breaks ties. */
static int compare_requests(const void *a, const void *b)
{
	const struct request *left = a, *right = b;
	if (left->start_s != right->start_s)
		return left->start_s < right->start_s ? -1 : 1;
	return (left->phase > right->phase) - (left->phase < right->phase);
}

static void finish_requests(struct ledger *ledger, double shift_s, double total_s)
{
	struct request *rows = ledger->requests.items;
	size_t kept = 0;
	bool in_order = true;
	for (size_t i = 0; i < ledger->requests.count; i++) {
		struct request row = rows[i];
		const struct connection *connection =
			&ledger->connections.items[row.connection - 1];
		if (connection->internal)
			continue;
		row.phase = (int64_t)kept;
		row.start_s += shift_s;
		row.response_start_s += shift_s;
		row.end_s += shift_s;
		/* Still unanswered when the run ended; ending its processes is not its time. */
		if (isnan(row.end_s) || (!row.complete && row.end_s > total_s))
			row.end_s = fmax(total_s, fmax(row.start_s, row.response_start_s));
		row.protocol = map_intern(&ledger->strings, row.protocol);
		row.cache = map_intern(&ledger->strings, row.cache);
		in_order &= !kept || rows[kept - 1].start_s <= row.start_s;
		rows[kept++] = row;
	}
	ledger->requests.count = kept;
	if (!in_order)
		array_sort(&ledger->requests, compare_requests);
}

void dissector_finish(struct dissector *dissector, const struct run_timeline *run,
		      struct capture_report *report)
{
	struct dissection *dissection = &dissector->dissection;
	struct flows *flows = &dissector->flows;
	flows_close_all(flows);
	look_for_keys(dissector, 0);

	struct ledger *ledger = &report->ledger;
	SWAP(*ledger, dissection->ledger);
	double shift_s = seconds_from_ns(flows->first_ns - run->zero_ns);
	for (size_t i = 0; i < ledger->connections.count; i++)
		finish_connection(ledger, &ledger->connections.items[i],
				  flows->case_is_server.items[i], shift_s);
	finish_requests(ledger, shift_s, run->total_s);
	tally_figures(report, flows->case_is_server.items, &flows->timeline, run);
	report->requests_exact = !dissection->hides_requests && report->dropped_packets <= 0;
	report->requests_lower_bound = dissection->hides_multiplexed;
}
