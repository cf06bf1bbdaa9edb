#include "capture/ledger/dissection.h"

#include <arpa/inet.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/steering.h"
#include "base/text.h"
#include "capture/ledger/tally.h"
#include "capture/parse/bounds.h"

#define SWAP(a, b)                        \
	do {                              \
		__typeof__(a) was_ = (a); \
		(a) = (b);                \
		(b) = was_;               \
	} while (0)

void dissection_init(struct dissection *dissection)
{
	*dissection = (struct dissection){ 0 };
	keyring_init(&dissection->keyring);
}

void dissection_free(struct dissection *dissection)
{
	keyring_trim(&dissection->keyring, 0);
	keyring_free(&dissection->keyring);
	ledger_free(&dissection->ledger);
	array_free(&dissection->notes);
}

struct layer dissection_add_connection(struct dissection *dissection, double start_s)
{
	struct layer layer = { dissection, dissection->ledger.connections.count };
	struct connection *row = ledger_add_connection(&dissection->ledger);
	(void)array_push(&dissection->notes);
	row->connection = (int64_t)layer.connection + 1;
	row->start_s = row->end_s = start_s;
	return layer;
}

const char *keep_address(const struct layer *layer, const uint8_t address[16], uint16_t port)
{
	static const uint8_t mapped[12] = { [10] = 0xff, 0xff };
	bool is_ipv4 = memcmp(address, mapped, sizeof mapped) == 0;
	char host[INET6_ADDRSTRLEN], text[sizeof host + 10];
	inet_ntop(is_ipv4 ? AF_INET : AF_INET6, address + (is_ipv4 ? 12 : 0), host, sizeof host);
	snprintf(text, sizeof text, is_ipv4 ? "%s:%u" : "[%s]:%u", host, port);
	return layer_keep(layer, text_slice(text));
}

void mark_as_quic(const struct layer *layer)
{
	layer_connection(layer)->protocol = "QUIC";
	layer_obscure(layer, "it is QUIC, which netbench does not decrypt");
	layer_notes(layer)->hides_multiplexed = true;
}

void dissection_look_for_keys(struct dissection *dissection, want_keys_fn *want_keys, void *user)
{
	struct keyring *keyring = &dissection->keyring;
	if (want_keys && keyring->queued_bytes &&
	    (keyring->is_lacking || keyring->queued_bytes > MOST_BYTES_AWAITING_KEYS))
		want_keys(user);
	keyring->is_lacking = false;
	keyring_trim(keyring, MOST_BYTES_AWAITING_KEYS);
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
	if (row->internal) /* That may have shown only after some of it was parsed. */
		row->protocol = row->tls = row->opaque_reason = row->failure = row->failure_detail =
			NULL;
	if (!row->protocol && row->opaque_reason)
		row->protocol = "opaque";
	/* The parsers use constants for these, but equal texts must share an address. */
	const char **texts[] = { &row->transport,     &row->protocol, &row->tls,
				 &row->opaque_reason, &row->failure,  &row->failure_detail };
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
		if (connection->internal || text_equal(row.content_type, STEERING_TUNNEL_TYPE))
			continue;
		row.connection = connection->connection;
		row.phase = (int64_t)kept;
		/*
		 * The probe may stamp the end of a send after the answer that it brought about.
		 * Only a refusal really overtakes a body.
		 */
		if (row.sent_s > row.response_start_s &&
		    (!row.body_bytes_up || row.http_status / 100 == 2))
			row.sent_s = row.response_start_s;
		row.start_s += shift_s;
		row.sent_s += shift_s;
		row.response_start_s += shift_s;
		row.end_s += shift_s;
		/* Still unanswered when the run ended; ending its processes is not its time. */
		if (isnan(row.end_s) || (!row.complete && row.end_s > total_s)) {
			row.end_s = fmax(total_s, fmax(row.start_s, row.response_start_s));
			row.ended_by = NULL;
		}
		row.protocol = map_intern(&ledger->strings, row.protocol);
		row.cache = map_intern(&ledger->strings, row.cache);
		row.ended_by = map_intern(&ledger->strings, row.ended_by);
		in_order &= !kept || rows[kept - 1].start_s <= row.start_s;
		rows[kept++] = row;
	}
	ledger->requests.count = kept;
	if (!in_order)
		array_sort(&ledger->requests, compare_requests);
}

static void remove_twins(struct ledger *ledger, struct connection_notes *notes)
{
	size_t kept = 0;
	for (size_t i = 0; i < ledger->connections.count; i++) {
		if (notes[i].is_twin)
			continue;
		notes[kept] = notes[i];
		ledger->connections.items[kept++] = ledger->connections.items[i];
	}
	ledger->connections.count = kept;
}

void dissection_finish(struct dissection *dissection, int64_t first_ns,
		       const struct run_timeline *run, struct capture_report *report)
{
	keyring_trim(&dissection->keyring, 0);
	struct ledger *ledger = &report->ledger;
	SWAP(*ledger, dissection->ledger);
	struct connection_notes *notes = dissection->notes.items;
	double shift_s = seconds_from_ns(first_ns - run->zero_ns);
	bool hides_requests = false, hides_multiplexed = false;
	int64_t number = 0;
	for (size_t i = 0; i < ledger->connections.count; i++) {
		struct connection *row = &ledger->connections.items[i];
		row->connection = notes[i].is_twin ? UNKNOWN : ++number;
		finish_connection(ledger, row, notes[i].case_is_server, shift_s);
		hides_requests |= notes[i].hides_requests && !row->internal;
		hides_multiplexed |= notes[i].hides_multiplexed && !row->internal;
	}
	finish_requests(ledger, shift_s, run->total_s);
	remove_twins(ledger, notes);
	report->requests_exact = !hides_requests && report->dropped_packets <= 0;
	report->requests_lower_bound = false;
	tally_figures(report, notes, run);
	if (hides_multiplexed)
		tally_admit_unseen(report);
}

bool dissection_peek(const struct dissection *dissection, int64_t first_ns,
		     const struct run_block *block, struct capture_report *report)
{
	const struct run_timeline *run = &block->timeline;
	double shift_s = seconds_from_ns(first_ns - run->zero_ns);
	bool is_whole = true;
	struct dissection copy;
	dissection_init(&copy);
	copy.ledger.object_count = dissection->ledger.object_count;
	for (size_t i = 0; i < dissection->notes.count; i++) {
		const struct connection *row = &dissection->ledger.connections.items[i];
		struct connection_notes notes = dissection->notes.items[i];
		bool was_used = row->end_s + shift_s >= block->start_s &&
				row->start_s + shift_s < run->total_s;
		bool is_left_out = block->outbound_only && notes.case_is_server && !row->internal;
		is_whole &= !(was_used && is_left_out);
		/* What still waits for its key has no rows yet, not even estimated ones. */
		notes.hides_multiplexed |= dissection->keyring.queued_bytes && row->tls;
		if (!was_used || is_left_out)
			notes = (struct connection_notes){ .is_twin = true };
		*array_push(&copy.ledger.connections) = *row;
		*array_push(&copy.notes) = notes;
	}
	array_each(request, &dissection->ledger.requests)
		if (run_timeline_phase_at(run, request->start_s + shift_s) == BLOCK_PHASE &&
		    !copy.notes.items[request->connection - 1].is_twin)
			*array_push(&copy.ledger.requests) = *request;
	dissection_finish(&copy, first_ns, run, report);
	dissection_free(&copy);
	return is_whole;
}
