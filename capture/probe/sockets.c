/*
 * Each socket of the case gets a row and a channel, as each flow of packets does. The kernel has
 * put its bytes in order already, so there is no TCP to follow.
 *
 * A connection inside the case shows twice, at its connect and at its accept, in either order. The
 * two are paired by their addresses; one row stays, as `internal`.
 */
#include "capture/probe/sockets.h"

#include <errno.h>

#include "base/clock.h"
#include "capture/ledger/channel.h"
#include "capture/ledger/dissection.h"
#include "capture/ledger/tally.h"
#include "capture/parse/bounds.h"
#include "capture/probe/arrivals.h"
#include "capture/probe/attempts.h"

#define DNS_PORT 53
#define SYN_AND_FIN_BYTES 2 /* Which the kernel's counts may include. */

#define REASON_UNSEEN "the probe could not copy some of its bytes"

struct socket {
	TAILQ_ENTRY(socket) link;
	uint64_t object;
	struct channel channel;
	enum side side; /* The case's. */
	bool is_connecting, is_broken;
	bool is_whole; /* Seen from its first byte, so that the kernel's counts should be ours. */
	int64_t bytes_sent, bytes_received;
	struct arrivals arrivals;
	struct stream_end end;
	double maybe_closed_s; /* One descriptor was closed, and no other used since; or NAN. */
};

struct sockets {
	struct dissection dissection;
	struct keylogs *keylogs;
	int64_t first_ns; /* From which the ledger's times count. */
	struct map by_object;
	TAILQ_HEAD(, socket) open; /* The longest idle first. */
	struct map unpaired;	   /* Connections' numbers, by the client's and server's address. */
	int64_t bytes_received;
};

struct sockets *sockets_new(struct keylogs *keylogs)
{
	struct sockets *sockets = xcalloc(1, sizeof *sockets);
	dissection_init(&sockets->dissection);
	TAILQ_INIT(&sockets->open);
	sockets->first_ns = clock_now_ns();
	sockets->keylogs = keylogs;
	if (keylogs)
		keylogs_skip(keylogs);
	return sockets;
}

static void take_keys(void *user, const char *lines, size_t length)
{
	keyring_add_lines(user, lines, length);
}

static void read_keylogs(void *user)
{
	struct sockets *sockets = user;
	if (sockets->keylogs)
		keylogs_read(sockets->keylogs, take_keys, &sockets->dissection.keyring);
}

static double seconds_at(const struct sockets *sockets, int64_t time_ns)
{
	return seconds_from_ns(time_ns - sockets->first_ns);
}

static struct connection *row_of(const struct socket *socket)
{
	return layer_connection(&socket->channel.layer);
}

static void note_end(struct socket *socket, enum side side, double time_s)
{
	if (!isnan(socket->end.time_s))
		return;
	socket->end.time_s = time_s;
	socket->end.first = side;
}

static void forget(struct sockets *sockets, struct socket *socket)
{
	note_end(socket, socket->side, socket->maybe_closed_s);
	channel_close(&socket->channel, socket->end);
	TAILQ_REMOVE(&sockets->open, socket, link);
	map_remove(&sockets->by_object, &socket->object, sizeof socket->object);
	free(socket);
}

static void set_addresses(struct socket *socket, const struct probe_socket *ends)
{
	const struct layer *layer = &socket->channel.layer;
	const struct probe_address *client = socket->side == CLIENT ? &ends->local : &ends->peer;
	const struct probe_address *server = socket->side == CLIENT ? &ends->peer : &ends->local;
	if (client->port)
		row_of(socket)->local = keep_address(layer, client->ip, client->port);
	if (server->port || !row_of(socket)->peer)
		row_of(socket)->peer = keep_address(layer, server->ip, server->port);
	if (server->port == DNS_PORT) {
		row_of(socket)->protocol = "DNS";
		socket->channel.ignored = true;
	}
}

static struct socket *open_socket(struct sockets *sockets, const struct probe_event *event)
{
	if (sockets->by_object.count >= MOST_OPEN_FLOWS) {
		struct socket *idlest = TAILQ_FIRST(&sockets->open);
		if (isnan(idlest->maybe_closed_s))
			layer_obscure(&idlest->channel.layer, REASON_TOO_MANY);
		forget(sockets, idlest);
	}
	struct socket *socket = xmalloc(sizeof *socket);
	*socket = (struct socket){
		.object = event->object,
		.channel.layer = dissection_add_connection(&sockets->dissection,
							   seconds_at(sockets, event->start_ns)),
		.side = event->kind == PROBE_ACCEPTED ? SERVER : CLIENT,
		.is_whole = event->kind <= PROBE_ACCEPTED,
		.end.time_s = NAN,
	};
	socket->channel.layer.joined_late = !socket->is_whole;
	layer_notes(&socket->channel.layer)->case_is_server = socket->side == SERVER;
	row_of(socket)->transport = "tcp";
	set_addresses(socket, event->socket ? event->socket : &(struct probe_socket){ 0 });
	map_put(&sockets->by_object, &socket->object, sizeof socket->object)->value = socket;
	TAILQ_INSERT_TAIL(&sockets->open, socket, link);
	return socket;
}

static void pair_up(struct sockets *sockets, const struct socket *socket)
{
	struct connection *row = row_of(socket);
	/* Equal texts share an address. */
	const char *ends[] = { row->local, row->peer };
	struct map_entry *entry = map_put(&sockets->unpaired, ends, sizeof ends);
	const struct layer *own = &socket->channel.layer;
	struct layer other = { own->dissection, (uintptr_t)entry->value - 1 };
	if (!entry->value || layer_notes(&other)->case_is_server == (socket->side == SERVER)) {
		entry->value = (void *)(uintptr_t)row->connection;
		return;
	}
	row->internal = layer_connection(&other)->internal = true;
	layer_notes(socket->side == SERVER ? own : &other)->is_twin = true;
	map_remove(&sockets->unpaired, ends, sizeof ends);
}

static void end_connect(struct sockets *sockets, struct socket *socket,
			const struct probe_event *event)
{
	socket->is_connecting = false;
	set_addresses(socket, event->socket);
	if (event->error) {
		attempts_fail_connect(&socket->channel.layer, event->error);
		forget(sockets, socket);
		return;
	}
	row_of(socket)->connect_s = seconds_from_ns(event->end_ns - event->start_ns);
	pair_up(sockets, socket);
}

static void pass_on(struct sockets *sockets, struct socket *socket, const struct probe_event *event)
{
	bool is_sent = event->kind == PROBE_SENT;
	*(is_sent ? &socket->bytes_sent : &socket->bytes_received) += event->bytes;
	if (row_of(socket)->internal)
		return;
	struct piece piece = { is_sent ? socket->side : other_side(socket->side), event->data,
			       (size_t)event->bytes, seconds_at(sockets, event->start_ns),
			       seconds_at(sockets, event->end_ns) };
	/* Unseen bytes inside a body hide nothing, so only a parser can say whether they matter. */
	struct connection_notes before = *layer_notes(&socket->channel.layer);
	if (is_sent)
		channel_feed(&socket->channel, piece);
	else
		sockets->bytes_received += event->bytes;
	while (!is_sent && piece.length)
		channel_feed(&socket->channel, arrivals_take(&socket->arrivals, &piece));
	if (!event->data && !before.hides_requests &&
	    layer_notes(&socket->channel.layer)->hides_requests)
		row_of(socket)->opaque_reason = REASON_UNSEEN;
	dissection_look_for_keys(&sockets->dissection, read_keylogs, sockets);
}

/* The kernel has counted every byte, also those that went through calls that the probe lacks. */
static void check_counts(struct socket *socket, const struct probe_socket *counts)
{
	int64_t read_bytes = counts->unread_bytes < 0 || counts->bytes_down < 0
				     ? 0
				     : counts->bytes_down - counts->unread_bytes;
	row_of(socket)->retransmits = counts->retransmits < 0 ? UNKNOWN : counts->retransmits;
	if (socket->is_whole && !socket->channel.ignored && !socket->is_broken &&
	    (counts->bytes_up > socket->bytes_sent + SYN_AND_FIN_BYTES ||
	     read_bytes > socket->bytes_received + SYN_AND_FIN_BYTES))
		layer_obscure(&socket->channel.layer, "the probe did not see some of its bytes");
}

static void add_quic(struct sockets *sockets, const struct probe_event *event)
{
	const struct probe_address *peer = &event->socket->peer;
	struct layer layer = dissection_add_connection(&sockets->dissection,
						       seconds_at(sockets, event->start_ns));
	layer_connection(&layer)->transport = "udp";
	layer_connection(&layer)->peer = keep_address(&layer, peer->ip, peer->port);
	mark_as_quic(&layer);
}

/* NULL if the event is of no use without a socket that we know. */
static struct socket *find_socket(struct sockets *sockets, const struct probe_event *event)
{
	struct socket *socket = map_get(&sockets->by_object, &event->object, sizeof event->object);
	bool begins = event->kind == PROBE_ACCEPTED ||
		      (event->kind == PROBE_CONNECTING && !(socket && socket->is_connecting));
	if (socket && begins)
		forget(sockets, take(socket));
	/* Once a failure has been told, the program may well ask about it again. */
	if (!socket &&
	    (event->kind > PROBE_WAITING || (event->kind == PROBE_CONNECTED && event->error)))
		return NULL;
	if (!socket)
		socket = open_socket(sockets, event);
	TAILQ_REMOVE(&sockets->open, socket, link);
	TAILQ_INSERT_TAIL(&sockets->open, socket, link);
	socket->maybe_closed_s = NAN;
	row_of(socket)->end_s = fmax(row_of(socket)->end_s, seconds_at(sockets, event->end_ns));
	return socket;
}

static void add_to_socket(struct sockets *sockets, struct socket *socket,
			  const struct probe_event *event)
{
	double start_s = seconds_at(sockets, event->start_ns),
	       end_s = seconds_at(sockets, event->end_ns);
	switch (event->kind) {
	case PROBE_CONNECTING:
		socket->is_connecting = true;
		break;
	case PROBE_CONNECTED:
		end_connect(sockets, socket, event);
		break;
	case PROBE_ACCEPTED:
		pair_up(sockets, socket);
		break;
	case PROBE_SENT:
	case PROBE_RECEIVED:
		pass_on(sockets, socket, event);
		break;
	case PROBE_WAITING:
		arrivals_add_waiting(&socket->arrivals, event->bytes, start_s, end_s);
		break;
	case PROBE_END_OF_STREAM:
	case PROBE_BROKEN:
		socket->is_broken |= event->kind == PROBE_BROKEN;
		socket->end.server_finished |= socket->side == CLIENT && !socket->is_broken;
		note_end(socket, other_side(socket->side), end_s);
		break;
	case PROBE_SHUTDOWN:
	case PROBE_CLOSED:
		if (event->kind == PROBE_CLOSED && event->maybe_shared) {
			socket->maybe_closed_s = start_s;
			break;
		}
		socket->end.server_finished |= socket->side == SERVER;
		note_end(socket, socket->side, start_s);
		if (event->kind == PROBE_CLOSED) {
			check_counts(socket, event->socket);
			forget(sockets, socket);
		}
		break;
	default:
		break;
	}
}

void sockets_add(struct sockets *sockets, const struct probe_event *event)
{
	struct socket *socket;
	if (event->kind == PROBE_LOOKUP)
		attempts_add_lookup(&sockets->dissection, event,
				    seconds_at(sockets, event->start_ns),
				    seconds_at(sockets, event->end_ns));
	else if (event->kind == PROBE_QUIC)
		add_quic(sockets, event);
	else if ((socket = find_socket(sockets, event)))
		add_to_socket(sockets, socket, event);
}

struct capture_totals sockets_totals(const struct sockets *sockets)
{
	return (struct capture_totals){ (int64_t)sockets->dissection.ledger.requests.count,
					sockets->bytes_received };
}

/* A connect that is still open has lasted until `end_s`. */
static void forget_all(struct sockets *sockets, double end_s)
{
	for (struct socket *socket = TAILQ_FIRST(&sockets->open), *next; socket; socket = next) {
		next = TAILQ_NEXT(socket, link);
		if (socket->is_connecting) {
			attempts_fail_connect(&socket->channel.layer, ECANCELED);
			row_of(socket)->end_s = fmax(row_of(socket)->end_s, end_s);
		}
		forget(sockets, socket);
	}
}

static void finish(struct sockets *sockets, const struct run_timeline *run,
		   struct capture_report *report)
{
	forget_all(sockets, seconds_at(sockets, run->zero_ns) + run->total_s);
	read_keylogs(sockets);
	dissection_finish(&sockets->dissection, sockets->first_ns, run, report);
}

static void complete_report(struct capture_report *report, bool missed_some)
{
	report->attribution = "probe";
	attempts_match_lookups(&report->ledger);
	if (!missed_some)
		return;
	tally_admit_unseen(report);
	array_each(phase, &report->figures.phases)
		phase->connections = UNKNOWN;
	report->figures.whole.connections = UNKNOWN;
}

void sockets_peek(struct sockets *sockets, const struct run_block *block, bool missed_some,
		  struct capture_report *report)
{
	read_keylogs(sockets);
	dissection_peek(&sockets->dissection, sockets->first_ns, block, report);
	complete_report(report, missed_some);
}

void sockets_finish(struct sockets *sockets, const struct run_timeline *run, bool missed_some,
		    struct capture_report *report)
{
	finish(sockets, run, report);
	complete_report(report, missed_some);
}

void sockets_amend(struct sockets *sockets, const struct run_timeline *run,
		   struct capture_report *report)
{
	scoped_capture_report struct capture_report own = CAPTURE_REPORT_EMPTY;
	finish(sockets, run, &own);
	attempts_merge(&report->ledger, &own.ledger);
	attempts_match_lookups(&report->ledger);
}

void sockets_free(struct sockets *sockets)
{
	if (!sockets)
		return;
	forget_all(sockets, NAN);
	dissection_free(&sockets->dissection);
	map_free(&sockets->by_object);
	map_free(&sockets->unpaired);
	free(sockets);
}
