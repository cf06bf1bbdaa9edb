/* Connections that never opened, and slow look-ups of names. */
#include "insight/losses.h"
#include "insight/rules/rule.h"

#define SLOW_LOOKUP_S 0.25
#define SLOW_CONNECT_S 0.9 /* Linux sends an unanswered SYN again after a second. */
#define LEAST_ATTEMPTS 3
#define FALLBACK_S 0.5 /* Within this, a client goes on to a name's next address. */
#define NAME_COLUMNS 80

struct trouble { /* One way of failing, at one peer. */
	const struct connection *first;
	const char *failure; /* NULL if it was only slow. */
	int64_t count;
	double seconds;
	double last_s; /* When the last attempt began. */
	bool reached;  /* After that, a connection opened or a response came. */
};

static bool is_lookup(const struct connection *row)
{
	return text_equal(row->transport, TRANSPORT_LOOKUP);
}

static const char *peer_of(const struct connection *row)
{
	return text_or_empty(is_lookup(row) || !row->peer ? row->server_name : row->peer);
}

/* When the row held the program up; empty if it is healthy. */
static struct period delay_of(const struct connection *row)
{
	if (row->failure || (is_lookup(row) && row->lookup_s >= SLOW_LOOKUP_S))
		return (struct period){ row->start_s, row->end_s };
	if (row->connect_s >= SLOW_CONNECT_S)
		return (struct period){ row->start_s, row->start_s + row->connect_s };
	return (struct period){ NAN, NAN };
}

static bool is_measured(const struct evidence *evidence, double time_s)
{
	struct run_timeline timeline = result_timeline(evidence->result, 0);
	return evidence->phase == UNKNOWN ||
	       run_timeline_phase_at(&timeline, time_s) == evidence->phase;
}

static bool same_port(const struct connection *a, const struct connection *b)
{
	return text_equal(strrchr(peer_of(a), ':'), strrchr(peer_of(b), ':'));
}

/* Jupyter, for one, knocks at its kernel's ports while that starts and after it has ended. */
static void list_own_servers(const struct ledger *ledger, struct map *servers)
{
	array_each(row, &ledger->connections)
		if (row->internal)
			map_put(servers, peer_of(row), strlen(peer_of(row)))->value = row;
}

static void list_troubles(const struct evidence *evidence, struct map *troubles,
			  struct periods *delays)
{
	struct trouble *latest = NULL;
	double latest_end_s = 0;
	scoped_map struct map own_servers = { 0 };
	list_own_servers(&evidence->result->ledger, &own_servers);
	array_each(row, &evidence->result->ledger.connections) {
		struct period delay = delay_of(row);
		if (row->internal || (!troubles->count && isnan(delay.start_s)))
			continue;
		if (map_get(&own_servers, peer_of(row), strlen(peer_of(row))))
			continue;
		struct trouble *trouble = map_get(troubles, peer_of(row), strlen(peer_of(row)));
		if (trouble && !row->failure)
			trouble->reached = true;
		if (latest && !row->failure && !is_lookup(row) && same_port(row, latest->first) &&
		    row->start_s < latest_end_s + FALLBACK_S)
			latest->reached = true;
		if (isnan(delay.start_s) || !is_measured(evidence, delay.start_s))
			continue;
		if (!trouble) {
			trouble = xcalloc(1, sizeof *trouble);
			*trouble = (struct trouble){ row, row->failure };
			map_put(troubles, peer_of(row), strlen(peer_of(row)))->value = trouble;
		}
		trouble->count++;
		trouble->seconds += fmax(delay.end_s - delay.start_s, 0);
		trouble->last_s = delay.start_s;
		trouble->reached = !row->failure;
		periods_add(delays, delay.start_s, delay.end_s);
		latest = trouble;
		latest_end_s = delay.end_s;
	}
}

/* A pool drops the connections that it is still opening once the others have done the work. */
static void note_responses(const struct ledger *ledger, struct map *troubles)
{
	array_each(request, &ledger->requests) {
		size_t index = (size_t)request->connection - 1;
		if (index >= ledger->connections.count || !request->complete)
			continue;
		const char *peer = peer_of(&ledger->connections.items[index]);
		struct trouble *trouble = map_get(troubles, peer, strlen(peer));
		if (trouble && request->end_s > trouble->last_s)
			trouble->reached = true;
	}
}

static const struct way {
	const char *failure, *what, *advice;
} ways[] = {
	{ FAILURE_UNANSWERED, "got no answer",
	  "A firewall may be dropping them, or the server may be down or overloaded. Check the address, and whether this machine needs a proxy." },
	{ FAILURE_REFUSED, "were refused",
	  "Nothing is listening there. Check the address and the port, and that the server is running." },
	{ FAILURE_UNREACHABLE, "found no route",
	  "Check this machine's network, and whether it needs a proxy or a VPN." },
	{ FAILURE_TLS, "failed in the TLS handshake",
	  "Check that the server speaks HTTPS on that port, and that the program trusts its certificate." },
	{ FAILURE_LOOKUP, "failed, since the name could not be looked up",
	  "Check the name's spelling, and this machine's DNS settings." },
};

static const char *describe(const struct trouble *trouble, struct buffer *message)
{
	const struct connection *row = trouble->first;
	scoped_free char *peer = text_shorten(peer_of(row), NAME_COLUMNS);
	scoped_free char *name = text_shorten(text_or_empty(row->server_name), NAME_COLUMNS);
	struct amount count = format_count(trouble->count);
	if (!trouble->failure && is_lookup(row)) {
		buffer_printf(message, "%s look-up%s of the name %s took over %s%s", count.text,
			      plural(trouble->count), peer, format_seconds(SLOW_LOOKUP_S).text,
			      trouble->count > 1 ? " each" : "");
		return "Check the name servers in /etc/resolv.conf, and reuse connections so that fewer look-ups are needed.";
	}
	buffer_printf(message, "%s attempt%s to connect to %s", count.text, plural(trouble->count),
		      peer);
	if (*name && !text_starts_with(peer, name))
		buffer_printf(message, " (%s)", name);
	for (const struct way *way = ways; way < ways + ARRAY_LENGTH(ways); way++) {
		if (!text_equal(way->failure, trouble->failure))
			continue;
		bool single = trouble->count == 1 && text_starts_with(way->what, "were");
		buffer_printf(message, " %s", single ? "was refused" : way->what);
		if (row->failure_detail)
			buffer_printf(message, " (%s)", row->failure_detail);
		return way->advice;
	}
	buffer_add_text(message, " got no answer at first");
	return "The server may have more new connections than it can accept, or the network may be losing packets. Open fewer connections at the same time.";
}

/* A failure that costs no time matters only if the program had to do without that server. */
static bool matters(const struct evidence *evidence, const struct trouble *trouble)
{
	bool withdrawn = text_equal(trouble->failure, FAILURE_UNANSWERED) &&
			 trouble->seconds < SHORTEST_TIMEOUT_S * (double)trouble->count;
	return !trouble->reached && !withdrawn && !is_credential_service(peer_of(trouble->first)) &&
	       (trouble->count >= LEAST_ATTEMPTS || !evidence->requests.count ||
		evidence->result->exit_code != 0 || text_equal(trouble->failure, FAILURE_TLS));
}

static void report(const struct evidence *evidence, const struct trouble *trouble, double lost_s,
		   struct claim *claim)
{
	const char *advice = describe(trouble, &claim->message);
	claim_cost(claim, lost_s);
	if (is_credential_service(peer_of(trouble->first))) {
		remedy_add(&claim->message, evidence, NEED_NO_CREDENTIAL_SEARCH, NULL, NO_VALUES);
		return;
	}
	buffer_add_text(&claim->message, advice);
	if (!trouble->reached && evidence->result->exit_code == 0)
		buffer_add_text(
			&claim->message,
			" The program still exited with code 0. If it needed data from there, its result is incomplete.");
}

static void check(const struct evidence *evidence, struct claim *claim)
{
	scoped_map struct map troubles = { 0 };
	scoped_periods struct periods delays = { 0 }, progress = { 0 };
	const struct trouble *slowest = NULL, *fatal = NULL;
	list_troubles(evidence, &troubles, &delays);
	if (!troubles.count)
		return;
	note_responses(&evidence->result->ledger, &troubles);
	array_each(access, &evidence->requests)
		periods_add(&progress, access->start_s, access->end_s);
	double lost_s = fmin(periods_subtract(&delays, &progress), evidence->wall_s);
	for (struct map_entry *entry = NULL; (entry = map_next(&troubles, entry));) {
		const struct trouble *trouble = entry->value;
		if (!slowest || trouble->seconds > slowest->seconds)
			slowest = trouble;
		if (matters(evidence, trouble) && (!fatal || trouble->first > fatal->first))
			fatal = trouble;
	}
	const struct trouble *worst = is_notable_loss(evidence, lost_s) ? slowest : fatal;
	if (worst)
		report(evidence, worst, fmin(lost_s, worst->seconds), claim);
	for (struct map_entry *entry = NULL; (entry = map_next(&troubles, entry));)
		free(entry->value);
}

const struct rule rule_failed_connect = { "failed-connect", check, FINDING_WASTE,
					  .ignores_requests = true,
					  .implies = &rule_latency_bound };
