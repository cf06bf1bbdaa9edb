#include "capture/tally.h"

#include "base/clock.h"
#include "base/text.h"
#include "record/sweep.h"

struct account { /* Of a phase, or of the whole run. */
	struct figures figures;
	struct sweep in_flight;
};

struct accounts {
	const struct result *result;
	/* By phase, then the whole run, then a spare for runs without spans. */
	struct account *items;
	size_t whole;
};

/* What comes before the first span belongs to it. */
static int64_t phase_at(const struct result *result, double time_s)
{
	size_t low = 0, high = result->spans.count;
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		if (result->spans.items[middle].start_s <= time_s)
			low = middle;
		else
			high = middle;
	}
	return high ? result->spans.items[low].phase : UNKNOWN;
}

/* Everything is booked twice: turn 0 is its phase, and turn 1 the whole run. */
static struct account *account_for(const struct accounts *accounts, int64_t phase, int turn)
{
	size_t own = phase == UNKNOWN ? accounts->whole + 1 : (size_t)phase;
	return &accounts->items[turn ? accounts->whole : own];
}

static void book_packets(struct accounts *accounts, const struct timeline *timeline,
			 int64_t zero_ns)
{
	array_each(slot, &timeline->slots) {
		int64_t phase =
			phase_at(accounts->result, seconds_from_ns(slot->time_ns - zero_ns));
		for (int turn = 0; turn < 2; turn++) {
			struct figures *figures = &account_for(accounts, phase, turn)->figures;
			figures->packets_down += slot->packets_down;
			figures->packets_up += slot->packets_up;
			figures->wire_bytes_down += slot->bytes_down;
			figures->wire_bytes_up += slot->bytes_up;
		}
	}
}

static void book_connections(struct accounts *accounts)
{
	array_each(connection, &accounts->result->ledger.connections) {
		if (connection->internal || !text_equal(connection->transport, "tcp"))
			continue;
		int64_t phase = phase_at(accounts->result, connection->start_s);
		for (int turn = 0; turn < 2; turn++)
			account_for(accounts, phase, turn)->figures.connections++;
	}
}

static void book_request(struct account *account, const struct request *request, bool is_inbound)
{
	struct figures *figures = &account->figures;
	figures->requests++;
	figures->body_bytes_down += is_inbound ? request->body_bytes_up : request->body_bytes;
	figures->body_bytes_up += is_inbound ? request->body_bytes : request->body_bytes_up;
	sweep_add(&account->in_flight, request->start_s, request->end_s, 0);
}

static void book_requests(struct accounts *accounts, struct ledger *ledger,
			  const bool *case_is_server)
{
	array_each(request, &ledger->requests) {
		request->phase = phase_at(accounts->result, request->start_s);
		for (int turn = 0; turn < 2; turn++)
			book_request(account_for(accounts, request->phase, turn), request,
				     case_is_server[request->connection - 1]);
	}
	for (size_t i = 0; i <= accounts->whole + 1; i++) {
		struct account *account = &accounts->items[i];
		sweep_finish(&account->in_flight);
		account->figures.in_flight_s = account->in_flight.covered;
		account->figures.max_concurrency = account->in_flight.deepest;
	}
}

/* The times are the runner's. */
static void set_network_figures(struct figures *figures, struct figures network)
{
	network.wall_s = figures->wall_s;
	network.user_s = figures->user_s;
	network.system_s = figures->system_s;
	*figures = network;
}

void tally_figures(struct result *result, const bool *case_is_server,
		   const struct timeline *timeline, int64_t zero_ns)
{
	size_t phases = result->phases.count;
	scoped_free struct account *items = xcalloc(phases + 2, sizeof *items);
	struct accounts accounts = { result, items, phases };
	book_packets(&accounts, timeline, zero_ns);
	book_connections(&accounts);
	book_requests(&accounts, &result->ledger, case_is_server);

	for (size_t i = 0; i < phases; i++)
		set_network_figures(&result->phases.items[i].figures, items[i].figures);
	int64_t measured =
		result->measure ? result_find_phase(result, result->measure) : (int64_t)phases;
	if (measured != UNKNOWN)
		set_network_figures(&result->figures, items[measured].figures);
}
