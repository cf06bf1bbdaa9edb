/* The verdicts on time spent on the network: round trips, the link, and what leaves a link idle. */
#include "insight/rules/verdict.h"

#define FULL_LINK 0.8
#define MOST 0.5
#define SEVERAL_AT_ONCE 1.5
#define ONE_AT_A_TIME 1.05
#define LEAST_STREAM_BYTES 250000 /* Less is not worth splitting. */
#define FIRST_WINDOW_BYTES 14480  /* Of TCP's slow start, which doubles it in each round trip. */
#define FEWEST_WORKERS 32
#define ZARR_AT_ONCE 10

struct transfer { /* Of the bodies, in the direction that took longer. */
	bool is_upload;
	double share;		      /* Of the time. */
	double bytes, mbit, streams;  /* The last two are means, while any body was moving. */
	double held_s, window_wait_s; /* Shares of the time in flight, like an access's. */
	const struct access *longest;
};

static double mbit_of(double bytes, double seconds)
{
	return bytes * 8e-6 / seconds;
}

/* The part of an access's share that corresponds to so much of its own time. */
static double shared_s(const struct access *access, double own_s)
{
	double took_s = access->end_s - access->start_s;
	return took_s > 0 && own_s > 0 ? access->share_s * fmin(own_s / took_s, 1) : 0;
}

static struct transfer find_transfer(const struct evidence *evidence)
{
	double sending = activity_share(evidence, ACTIVITY_SEND);
	double receiving = activity_share(evidence, ACTIVITY_RECEIVE);
	struct transfer transfer = { sending > receiving, fmax(sending, receiving) };
	scoped_periods struct periods moving = { 0 };
	double summed_s = 0, own_s = 0, longest_s = 0;
	array_each(access, &evidence->requests) {
		const struct request *request = access->request;
		double from_s = transfer.is_upload ? access->start_s : request->response_start_s;
		double to_s = transfer.is_upload ? access->start_s + access->wait_s : access->end_s;
		int64_t bytes = transfer.is_upload ? request->body_bytes_up : request->body_bytes;
		if (!(to_s > from_s) || bytes <= 0)
			continue;
		periods_add(&moving, from_s, to_s);
		summed_s += to_s - from_s;
		own_s += shared_s(access, to_s - from_s);
		transfer.bytes += (double)bytes;
		transfer.held_s += shared_s(access, request->continue_wait_s);
		transfer.window_wait_s += shared_s(access, request->window_wait_s);
		transfer.longest = to_s - from_s > longest_s ? access : transfer.longest;
		longest_s = fmax(longest_s, to_s - from_s);
	}
	transfer.mbit = mbit_of(transfer.bytes, periods_merge(&moving));
	/* A request that is still waiting for its response is a stream too. */
	transfer.streams = own_s > 0 ? summed_s / own_s : 1;
	return transfer;
}

static void cite_requests(const struct evidence *evidence, struct claim *claim)
{
	array_each(access, &evidence->requests)
		claim_cite(claim, access);
}

/* The embedded origin, with nothing set that would slow it. */
static bool origin_is_unshaped(const struct evidence *evidence)
{
	static const char *const keys[] = { "bandwidth_mbit", "connection_mbit", "latency_ms",
					    "jitter_ms",      "connect_ms",	 "faults" };
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		if (evidence_origin(evidence, keys[i]) != 0)
			return false;
	return !(evidence->result->link_mbit > 0) &&
	       !strstr(evidence->result->origin, "\"mirror\"");
}

static const struct rule *blame_origin(const struct evidence *evidence, double share,
				       struct claim *claim)
{
	buffer_printf(
		&claim->message,
		"Waiting for the embedded origin took %s. It has no latency or bandwidth limit set, so this measures the machine and not a network.",
		format_time_share(evidence, share).text);
	return &rule_no_bottleneck;
}

/* For a time-out that came while data was still arriving. */
static void describe_unfinished(const struct evidence *evidence, const struct access *access,
				struct buffer *message)
{
	const struct request *request = access ? access->request : NULL;
	if (evidence->result->status != STATUS_TIMEOUT || !request || request->complete ||
	    request->body_bytes <= 0 || request->content_length <= request->body_bytes)
		return;
	double pace = (access->end_s - request->response_start_s) / (double)request->body_bytes;
	buffer_printf(
		message,
		" At the time-out, %s of the %s of %s had arrived. At that rate it needs about %s: ask for less, or raise --timeout.",
		format_bytes((double)request->body_bytes).text,
		format_bytes((double)request->content_length).text, short_name(access).text,
		format_seconds(pace * (double)request->content_length).text);
}

static const struct rule *describe_full_link(const struct evidence *evidence, double mbit,
					     struct claim *claim)
{
	double link_mbit = evidence->result->link_mbit;
	cite_requests(evidence, claim);
	buffer_printf(&claim->message,
		      "Data moved at %s Mbit/s, which is %.0f%% of the %s Mbit/s link. %s",
		      format_number(mbit).text, 100 * mbit / link_mbit,
		      format_number(link_mbit).text,
		      "Only transferring less data, or a faster link, would help.");
	describe_unfinished(evidence, find_transfer(evidence).longest, &claim->message);
	return &rule_link_bound;
}

/* A rate far above the link's says that the data did not cross it, or that its rate is wrong. */
static bool fills_link(const struct evidence *evidence, double mbit)
{
	double used = mbit / evidence->result->link_mbit;
	return used >= FULL_LINK && used <= 1 / FULL_LINK;
}

/* It arrived within the few round trips that slow start needs for its size. */
static bool is_small_body(const struct evidence *evidence, int64_t bytes, double receiving_s)
{
	double round_trips = log2(1 + (double)bytes / FIRST_WINDOW_BYTES) + 0.5;
	return bytes < LEAST_STREAM_BYTES && receiving_s <= round_trips * evidence->least_wait_s;
}

double small_bodies_share(const struct evidence *evidence)
{
	double small_s = 0, all_s = 0;
	array_each(access, &evidence->requests) {
		double receiving_s = access->end_s - access->request->response_start_s;
		all_s += shared_s(access, receiving_s);
		if (is_small_body(evidence, access->request->body_bytes, receiving_s))
			small_s += shared_s(access, receiving_s);
	}
	if (!(small_s > 0) || fills_link(evidence, find_transfer(evidence).mbit))
		return 0;
	return activity_share(evidence, ACTIVITY_RECEIVE) * small_s / all_s;
}

const struct rule *verdict_on_full_link(const struct evidence *evidence, struct claim *claim)
{
	const struct figures *figures = &evidence->result->figures;
	double bytes =
		fmax(fmax((double)figures->wire_bytes_down, (double)figures->body_bytes_down),
		     fmax((double)figures->wire_bytes_up, (double)figures->body_bytes_up));
	double mbit = mbit_of(bytes, evidence->wall_s);
	return fills_link(evidence, mbit) ? describe_full_link(evidence, mbit, claim) : NULL;
}

static void describe_window(const struct evidence *evidence, const struct transfer *transfer,
			    struct buffer *message)
{
	int64_t window_bytes = UNKNOWN;
	array_each(connection, &evidence->result->ledger.connections)
		window_bytes = connection->window_bytes > window_bytes ? connection->window_bytes
								       : window_bytes;
	buffer_printf(
		message,
		" For %s of that, the server could send nothing because the client's HTTP/2 window of %s was used up. Enlarge the window, or use HTTP/1.1.",
		format_seconds(fmin(transfer->window_wait_s, transfer->share * evidence->wall_s))
			.text,
		format_bytes((double)window_bytes).text);
}

static void describe_link_use(const struct evidence *evidence, const struct transfer *transfer,
			      struct buffer *message)
{
	double link_mbit = evidence->result->link_mbit;
	if (!(link_mbit > 0))
		buffer_add_text(
			message,
			" To check whether that fills your link, give its rate with --link-mbit.");
	else
		buffer_printf(message, " That is %s%% of the %s Mbit/s link%s.",
			      format_number(100 * transfer->mbit / link_mbit).text,
			      format_number(link_mbit).text,
			      transfer->mbit > link_mbit
				      ? ", so the link's rate must be higher than that"
				      : "");
}

const struct rule *verdict_on_transfer(const struct evidence *evidence, struct claim *claim)
{
	struct transfer transfer = find_transfer(evidence);
	struct buffer *message = &claim->message;
	double transfer_s = transfer.share * evidence->wall_s;
	if (!transfer.longest || transfer.held_s > MOST * transfer_s)
		return NULL;
	if (fills_link(evidence, transfer.mbit))
		return describe_full_link(evidence, transfer.mbit, claim);
	if (origin_is_unshaped(evidence) && transfer.window_wait_s <= MOST * transfer_s)
		return blame_origin(evidence, transfer.share, claim);
	cite_requests(evidence, claim);
	buffer_printf(message, "%s took %s, at %s Mbit/s",
		      transfer.is_upload ? "Sending" : "Receiving",
		      format_time_share(evidence, transfer.share).text,
		      format_number(transfer.mbit).text);
	if (transfer.window_wait_s > MOST * transfer_s) {
		buffer_add_text(message, ".");
		describe_window(evidence, &transfer, message);
		return &rule_one_stream;
	}
	bool alone = transfer.streams < SEVERAL_AT_ONCE;
	bool can_split = alone && transfer.bytes >= LEAST_STREAM_BYTES;
	if (transfer.streams < ONE_AT_A_TIME)
		buffer_add_text(message, " on one stream at a time");
	else
		buffer_printf(message, " on %s streams on average",
			      format_number(round(transfer.streams * 10) / 10).text);
	buffer_add_text(message, ".");
	describe_link_use(evidence, &transfer, message);
	describe_unfinished(evidence, transfer.longest, message);
	if (can_split)
		buffer_printf(
			message,
			" Servers often limit each connection, so it may be quicker to %s.",
			transfer.is_upload ? "upload several parts in parallel"
			: has_library(evidence->result, "h5py netCDF4")
				? "split the read among processes, since HDF5 reads one piece at a time"
				: "fetch several ranges or objects in parallel");
	else if (!alone && transfer.mbit < evidence->result->link_mbit)
		buffer_add_text(
			message,
			" The limit is in the server or on the way to it. If it applies to each connection, more connections would help.");
	else if (!alone && !(evidence->result->link_mbit > 0))
		buffer_add_text(
			message,
			" Without that rate, netbench cannot tell whether the link or the server is the limit.");
	return can_split ? &rule_one_stream : &rule_no_bottleneck;
}

const struct rule *verdict_on_unread_data(const struct evidence *evidence, struct claim *claim)
{
	double unread_s = 0;
	array_each(access, &evidence->requests)
		unread_s += shared_s(access, access->request->unread_s);
	if (unread_s <= MOST * evidence->wall_s)
		return NULL;
	cite_requests(evidence, claim);
	buffer_printf(
		&claim->message,
		"Data that had already arrived lay unread for %s, while the program was mostly idle. The network is not the limit. Look for a sleep, a lock or a full queue between the reads.",
		format_time_share(evidence, unread_s / evidence->wall_s).text);
	return &rule_slow_consumer;
}

static void describe_connecting(const struct evidence *evidence, struct buffer *message)
{
	bool any_failed = false;
	array_each(connection, &evidence->result->ledger.connections)
		any_failed |= connection->failure != NULL;
	buffer_printf(message, "Name look-ups, connecting and TLS handshakes took %s. %s",
		      format_time_share(evidence, activity_share(evidence, ACTIVITY_CONNECT)).text,
		      any_failed ? "Some attempts failed; see the run's connections."
				 : "Use a nearer server, or keep connections open between reads.");
}

static void advise_on_concurrency(const struct evidence *evidence, struct buffer *message)
{
	const struct access_list *requests = &evidence->requests;
	const char *name = requests->items[requests->count / 2].name;
	if (result_is_replay(evidence->result)) {
		buffer_add_text(message, "To send more requests at once, raise --concurrency.");
		return;
	}
	if (remedy_knows_library(evidence, NEED_WORKERS, name)) {
		int64_t workers = llround(fmax(4 * requests->concurrency, FEWEST_WORKERS));
		remedy_add(message, evidence, NEED_WORKERS, name,
			   (struct remedy_values){ .count = workers });
		/* xarray loads dask even where it does not use it, so the limit may be zarr's. */
		if (requests->concurrency < MOST * ZARR_AT_ONCE ||
		    requests->concurrency > ZARR_AT_ONCE)
			return;
		buffer_add_text(message, " ");
	}
	remedy_add(message, evidence, NEED_CONCURRENCY, name, NO_VALUES);
}

static void advise_on_waiting(const struct evidence *evidence, struct buffer *message)
{
	const struct access_list *requests = &evidence->requests;
	if (isnan(evidence->typical_wait_s))
		return;
	if (requests->count == 1) {
		buffer_add_text(
			message,
			" There was one request, so only a nearer or quicker server would help.");
		return;
	}
	buffer_printf(
		message,
		" A typical response began after %s, and the number of requests in flight was %s on average. ",
		format_seconds(evidence->typical_wait_s).text,
		format_number(round(requests->concurrency * 10) / 10).text);
	if (requests->concurrency >= (double)requests->count / SEVERAL_AT_ONCE)
		buffer_add_text(
			message,
			"Nearly all were sent together, so only a nearer or quicker server would help.");
	else if (requests->concurrency <
		 SEVERAL_AT_ONCE) /* `serial` knows whether they can overlap. */
		buffer_add_text(message, "Fewer requests or a nearer server would help.");
	else
		advise_on_concurrency(evidence, message);
}

static void describe_waiting(const struct evidence *evidence, struct buffer *message)
{
	double small_bodies = small_bodies_share(evidence);
	buffer_printf(
		message, "Waiting for the server took %s",
		format_time_share(evidence, activity_share(evidence, ACTIVITY_SERVER_WAIT)).text);
	if (small_bodies >= 0.01)
		buffer_printf(
			message,
			". Receiving small responses, which also depends on the latency, took another %.0f%%",
			100 * small_bodies);
	buffer_add_text(message, ".");
	advise_on_waiting(evidence, message);
}

const struct rule *verdict_on_round_trips(const struct evidence *evidence, struct claim *claim)
{
	double connecting = activity_share(evidence, ACTIVITY_CONNECT);
	double waiting =
		activity_share(evidence, ACTIVITY_SERVER_WAIT) + small_bodies_share(evidence);
	if (origin_is_unshaped(evidence))
		return blame_origin(evidence, connecting + waiting, claim);
	cite_requests(evidence, claim);
	(connecting > waiting ? describe_connecting : describe_waiting)(evidence, &claim->message);
	return &rule_latency_bound;
}

const struct rule *verdict_on_hidden_waits(const struct evidence *evidence, struct claim *claim)
{
	double working = activity_share(evidence, ACTIVITY_COMPUTE) +
			 activity_share(evidence, ACTIVITY_CORE_WAIT);
	double at_once = (double)evidence->result->figures.max_concurrency;
	/* The least wait is the server's own: a busy client makes the others look longer. */
	double needed_s = (double)evidence->requests.count * evidence->least_wait_s / at_once;
	if (working <= MOST || at_once < 1 || !(needed_s > working * evidence->wall_s) ||
	    origin_is_unshaped(evidence))
		return NULL;
	cite_requests(evidence, claim);
	buffer_printf(
		&claim->message,
		"With no more than %s in flight, the requests needed %s just to wait for the server. The program's own work took less, and went on meanwhile.",
		format_number(at_once).text,
		format_time_share(evidence, needed_s / evidence->wall_s).text);
	advise_on_waiting(evidence, &claim->message);
	return &rule_latency_bound;
}
