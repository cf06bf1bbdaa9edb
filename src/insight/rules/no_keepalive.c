/* Connections opened although an earlier one to the same server had nothing left to do. */
#include "insight/rules/rule.h"

#define LEAST_CONNECTIONS 8
#define LEAST_SHARE 0.25

struct use { /* Of one connection. */
	const struct access *first, *last;
};

struct event {
	const char *peer;
	double time_s;
	double setup_s; /* NAN if it is the end of a connection's last response. */
};

struct events {
	struct event *items;
	size_t count, capacity;
};

static int by_peer_and_time(const void *a, const void *b)
{
	const struct event *left = a, *right = b;
	if (left->peer != right->peer)
		return (uintptr_t)left->peer < (uintptr_t)right->peer ? -1 : 1;
	return (left->time_s > right->time_s) - (left->time_s < right->time_s);
}

static void list_events(const struct evidence *evidence, struct events *events)
{
	const struct ledger *ledger = &evidence->result->ledger;
	scoped_free struct use *uses = xcalloc(ledger->connections.count + 1, sizeof *uses);
	array_each(access, &evidence->requests) {
		size_t index = (size_t)access->request->connection - 1;
		if (index >= ledger->connections.count)
			continue;
		uses[index].first = uses[index].first ? uses[index].first : access;
		if (!uses[index].last || access->end_s > uses[index].last->end_s)
			uses[index].last = access;
	}
	for (size_t i = 0; i < ledger->connections.count; i++) {
		const struct connection *connection = &ledger->connections.items[i];
		if (!uses[i].first)
			continue;
		double setup_s = connection_setup_s(evidence, connection);
		*array_push(events) = (struct event){
			connection->peer, fmin(connection->start_s, uses[i].first->start_s), setup_s
		};
		/* A broken one has to be replaced. */
		if (!uses[i].last->failed && uses[i].last->outcome != OUTCOME_ABANDONED)
			*array_push(events) =
				(struct event){ connection->peer, uses[i].last->end_s, NAN };
	}
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	struct events events = { 0 };
	int64_t opened = 0, needless = 0, spare = 0;
	double setup_s = 0;
	list_events(evidence, &events);
	array_sort(&events, by_peer_and_time);
	array_each(event, &events) {
		if (event > events.items && event->peer != event[-1].peer)
			spare = 0;
		opened += !isnan(event->setup_s);
		if (isnan(event->setup_s)) {
			spare++;
		} else if (spare) {
			spare--;
			needless++;
			setup_s += event->setup_s;
		}
	}
	array_free(&events);
	if (!is_common(evidence, needless, LEAST_CONNECTIONS, LEAST_SHARE))
		return;
	array_each(access, &evidence->requests)
		claim_cite(claim, access);
	buffer_printf(&claim->message,
		      "%s requests took %s connections where %s would do, each taking %s to open",
		      format_requests(evidence).text, format_count(opened).text,
		      format_count(opened - needless).text,
		      format_seconds(setup_s / (double)needless).text);
	claim_cost(claim, setup_s / fmax((double)(opened - needless), 1));
	remedy_add(&claim->message, evidence, NEED_ONE_SESSION, NULL, NO_VALUES);
}

const struct rule rule_no_keepalive = { "no-keepalive", check, FINDING_WASTE,
					.needs_every_request = true };
