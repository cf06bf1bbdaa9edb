#include "capture/probe/attempts.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>

#include "base/text.h"
#include "capture/ledger/dissection.h"

#define LONGEST_NAME_BYTES 255
#define CONNECTS_WITHIN_S 1.0 /* Of the look-up that it needed. */
#define OUT_OF_ORDER_S 0.1    /* Threads that connect at once may be recorded in either order. */
#define CLOCKS_AGREE_S 0.001  /* That of packets, and the probe's. */

static bool is_address(const char *name)
{
	struct in6_addr address;
	return inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1;
}

void attempts_add_lookup(struct dissection *dissection, const struct probe_event *event,
			 double start_s, double end_s)
{
	if (!*event->text || is_address(event->text))
		return;
	struct layer layer = dissection_add_connection(dissection, start_s);
	struct connection *row = layer_connection(&layer);
	row->transport = TRANSPORT_LOOKUP;
	row->protocol = "DNS";
	row->server_name = layer_keep(
		&layer, (struct slice){ event->text, strnlen(event->text, LONGEST_NAME_BYTES) });
	row->end_s = end_s;
	row->lookup_s = end_s - start_s;
	if (event->error) {
		row->failure = FAILURE_LOOKUP;
		row->failure_detail = gai_strerror(event->error);
	}
}

void attempts_fail_connect(const struct layer *layer, int error)
{
	struct connection *row = layer_connection(layer);
	if (error == ECONNREFUSED || error == ECONNRESET) {
		row->failure = FAILURE_REFUSED;
	} else if (error == ETIMEDOUT || error == ECANCELED || error == EINTR) {
		row->failure = FAILURE_UNANSWERED;
	} else {
		char text[128];
		row->failure = FAILURE_UNREACHABLE;
		row->failure_detail =
			layer_keep(layer, text_slice(strerror_r(error, text, sizeof text)));
	}
}

static int compare_starts(const void *a, const void *b)
{
	const struct connection *left = *(struct connection *const *)a,
				*right = *(struct connection *const *)b;
	return (left->start_s > right->start_s) - (left->start_s < right->start_s);
}

void attempts_match_lookups(struct ledger *ledger)
{
	ARRAY(struct connection *) rows = { 0 };
	array_each(row, &ledger->connections)
		if (row->server_name)
			*array_push(&rows) = row;
	array_sort(&rows, compare_starts);
	scoped_map struct map latest = { 0 }; /* By name, the look-up that nobody has claimed. */
	array_each(each, &rows) {
		struct connection *row = *each;
		struct map_entry *entry =
			map_put(&latest, row->server_name, strlen(row->server_name));
		const struct connection *lookup = entry->value;
		if (text_equal(row->transport, TRANSPORT_LOOKUP)) {
			entry->value = row->failure ? NULL : row;
		} else if (lookup && row->start_s > lookup->end_s - CLOCKS_AGREE_S) {
			if (row->start_s < lookup->end_s + CONNECTS_WITHIN_S)
				row->lookup_s = lookup->lookup_s;
			entry->value = NULL;
		}
	}
	array_free(&rows);
}

static void append_copy(struct ledger *ledger, const struct connection *from)
{
	struct connection *row = ledger_add_connection(ledger);
	*row = *from;
	row->connection = (int64_t)ledger->connections.count;
	const char **texts[] = { &row->transport,     &row->local,    &row->peer,
				 &row->server_name,   &row->protocol, &row->failure,
				 &row->failure_detail };
	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		*texts[i] = map_intern(&ledger->strings, *texts[i]);
}

/*
 * Both ledgers are in order of time, so the search begins at `first`, the first row that is not too
 * early, or where it last ended for this peer.
 */
static struct connection *find_failed(struct ledger *packets, size_t first, size_t count,
				      struct map *next_by_peer, const struct connection *attempt)
{
	struct map_entry *next = map_put(next_by_peer, attempt->peer, strlen(attempt->peer));
	size_t from = (uintptr_t)next->value;
	for (size_t i = from > first ? from : first; i < count; i++) {
		struct connection *row = &packets->connections.items[i];
		if (row->start_s > attempt->end_s + CLOCKS_AGREE_S)
			break;
		next->value = (void *)(uintptr_t)(i + 1);
		if (row->failure && isnan(row->connect_s) && text_equal(row->peer, attempt->peer) &&
		    row->start_s >= attempt->start_s - CLOCKS_AGREE_S)
			return row;
	}
	return NULL;
}

void attempts_merge(struct ledger *packets, const struct ledger *probe)
{
	scoped_map struct map next_by_peer = { 0 };
	size_t first = 0, count = packets->connections.count;
	array_each(attempt, &probe->connections) {
		bool is_lookup = text_equal(attempt->transport, TRANSPORT_LOOKUP);
		while (!is_lookup && first < count &&
		       packets->connections.items[first].start_s <
			       attempt->start_s - OUT_OF_ORDER_S)
			first++;
		struct connection *row =
			attempt->failure && !is_lookup
				? find_failed(packets, first, count, &next_by_peer, attempt)
				: NULL;
		if (row && text_equal(row->failure, FAILURE_UNANSWERED)) {
			row->end_s = fmax(row->end_s, attempt->end_s);
			row->failure = map_intern(&packets->strings, attempt->failure);
			row->failure_detail =
				map_intern(&packets->strings, attempt->failure_detail);
		}
		/* These send no packet. Any other that is missing was left out by the user's
		 * filter. */
		if (!row && (is_lookup || text_equal(attempt->failure, FAILURE_UNREACHABLE)))
			append_copy(packets, attempt);
	}
}
