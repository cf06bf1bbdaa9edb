#include "capture/ledger/tally.h"

#include "base/text.h"
#include "record/sweep.h"

struct account { /* Of a phase, or of the whole run. */
	struct figures figures;
	struct sweep in_flight;
};

struct accounts {
	const struct run_timeline *run;
	/* By phase, then the whole run, then a spare for runs without spans. */
	struct account *items;
	size_t whole;
};

/* Everything is booked twice: turn 0 is its phase, and turn 1 the whole run. */
static struct account *account_for(const struct accounts *accounts, int64_t phase, int turn)
{
	size_t own = phase == UNKNOWN ? accounts->whole + 1 : (size_t)phase;
	return &accounts->items[turn ? accounts->whole : own];
}

static void book_connections(struct accounts *accounts, const struct ledger *ledger)
{
	array_each(connection, &ledger->connections) {
		if (connection->internal || !text_equal(connection->transport, "tcp"))
			continue;
		int64_t phase = run_timeline_phase_at(accounts->run, connection->start_s);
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
			  const struct connection_notes *notes)
{
	array_each(request, &ledger->requests) {
		request->phase = run_timeline_phase_at(accounts->run, request->start_s);
		for (int turn = 0; turn < 2; turn++)
			book_request(account_for(accounts, request->phase, turn), request,
				     notes[request->connection - 1].case_is_server);
	}
	for (size_t i = 0; i <= accounts->whole + 1; i++) {
		struct account *account = &accounts->items[i];
		sweep_finish(&account->in_flight);
		account->figures.in_flight_s = account->in_flight.covered;
		account->figures.max_concurrency = account->in_flight.deepest;
	}
}

static struct figures no_traffic(void)
{
	struct figures none = FIGURES_UNKNOWN;
	none.requests = none.connections = none.max_concurrency = 0;
	none.body_bytes_down = none.body_bytes_up = 0;
	none.in_flight_s = 0;
	return none;
}

void tally_figures(struct capture_report *report, const struct connection_notes *notes,
		   const struct run_timeline *run)
{
	size_t phases = run->phase_count;
	scoped_free struct account *items = xcalloc(phases + 2, sizeof *items);
	struct accounts accounts = { run, items, phases };
	for (size_t i = 0; i < phases + 2; i++)
		items[i].figures = no_traffic();
	book_connections(&accounts, &report->ledger);
	book_requests(&accounts, &report->ledger, notes);
	report->figures.whole = items[phases].figures;
	for (size_t i = 0; i < phases; i++)
		*array_push(&report->figures.phases) = items[i].figures;
}

static void admit_unseen(struct figures *figures)
{
	int64_t *totals[] = { &figures->requests, &figures->body_bytes_down,
			      &figures->body_bytes_up };
	for (size_t i = 0; i < ARRAY_LENGTH(totals); i++)
		if (!*totals[i])
			*totals[i] = UNKNOWN;
	figures->max_concurrency = UNKNOWN;
	figures->in_flight_s = NAN;
}

void tally_admit_unseen(struct capture_report *report)
{
	report->requests_exact = false;
	report->requests_lower_bound = true;
	admit_unseen(&report->figures.whole);
	array_each(phase, &report->figures.phases)
		admit_unseen(phase);
}
