/* The thread that drives every remote request through one libcurl multi handle, and retries. */
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/random.h"
#include "base/text.h"
#include "base/units.h"
#include "cases/native/stores/backend.h"
#include "cases/native/stores/poller.h"
#include "cases/native/stores/transfer.h"

#define FIRST_BACK_OFF_NS (25 * NS_PER_MS)
#define LONGEST_BACK_OFF_NS (2 * NS_PER_S)
#define LONGEST_RETRY_AFTER_S 30
#define UNREACHABLE_RETRIES 2
#define MOST_SHORTCUTS 10000
/* What a new connection costs both ends in work, with its buffers; and what one can carry. */
#define PLAIN_CONNECTION_S 0.0005
#define TLS_CONNECTION_S 0.005
#define CONNECTION_BYTES_PER_S 100e6

struct http_client {
	pthread_t thread;
	struct poller poller; /* Its `multi` is NULL until the thread starts. */

	pthread_mutex_t lock; /* For these three. */
	ARRAY(struct store_request *) submitted;
	bool cancelled, closing;

	/* Of the latest answer; only the thread writes these. */
	_Atomic double wait_s, connection_s; /* The second is 0 where requests share one. */
	_Atomic int64_t connections;	     /* Opened so far. */

	/* The thread's own. */
	struct cloud cloud;
	struct transfer *busy, *spare;
	int64_t busy_count;
	struct map shortcuts; /* From a location to the URL that it was last redirected to. */
	uint64_t jitter;
	bool was_reached;
	bool trusts_folder;	    /* As the last transfer that was answered did. */
	int64_t shared_heard_at_ns; /* On any HTTP/2 connection. */
};

struct http_client *http_client_new(const struct store_settings *settings)
{
	struct http_client *client = xcalloc(1, sizeof *client);
	pthread_mutex_init(&client->lock, NULL);
	cloud_init(&client->cloud, settings);
	return client;
}

/* An HTTP/2 server may answer streams in turn: waiting behind the others is no stall. */
static void note_progress(struct http_client *client, const struct transfer *transfer)
{
	if (transfer->has_met_http2 && transfer->response.status > 0)
		client->shared_heard_at_ns = MAX(client->shared_heard_at_ns, transfer->heard_at_ns);
}

static void finish(struct http_client *client, struct transfer *transfer, int result)
{
	struct transfer **link = &client->busy;
	while (*link != transfer)
		link = &(*link)->next;
	*link = transfer->next;
	transfer->next = client->spare;
	client->spare = transfer;
	client->busy_count--;
	request_finish(take(transfer->request), result);
}

static void start_attempt(struct http_client *client, struct transfer *transfer)
{
	transfer->retry_at_ns = 0;
	transfer->heard_at_ns = clock_now_ns();
	if (transfer_prepare(transfer, &client->cloud) < 0)
		finish(client, transfer, -1);
	else if (curl_multi_add_handle(client->poller.multi, transfer->easy) != CURLM_OK)
		finish(client, transfer,
		       error_system(&transfer->request->err, "libcurl takes no more requests"));
}

/*
 * Archives redirect every request to a link that they have just signed. That link serves for the
 * object's other ranges too, until it is refused.
 */
static void take_shortcut(struct http_client *client, struct transfer *transfer)
{
	const struct store_range *range = &transfer->request->range;
	const char *url = map_get(&client->shortcuts, range->location, strlen(range->location));
	transfer->took_shortcut = url && !range->keeps_redirect;
	transfer->redirects = transfer->took_shortcut;
	transfer->url.length = 0;
	buffer_add_text(&transfer->url, transfer->took_shortcut ? url : "");
}

static void note_shortcut(struct http_client *client, struct transfer *transfer,
			  enum next_step next)
{
	const char *location = transfer->request->range.location;
	bool is_new = transfer->redirects && !transfer->took_shortcut &&
		      transfer->response.status / 100 == 2;
	bool has_failed = transfer->took_shortcut && (!transfer->redirects || next >= NEXT_FAILED);
	if (is_new && client->shortcuts.count < MOST_SHORTCUTS) {
		struct map_entry *entry = map_put(&client->shortcuts, location, strlen(location));
		free(entry->value);
		entry->value = xstrdup(transfer->url.data);
	} else if (has_failed) {
		char *url = map_get(&client->shortcuts, location, strlen(location));
		transfer->took_shortcut = false;
		if (text_equal(url, transfer->url.data)) {
			map_remove(&client->shortcuts, location, strlen(location));
			free(url);
		}
	}
}

static void start_request(struct http_client *client, struct store_request *request)
{
	struct transfer *transfer = client->spare ? client->spare : xcalloc(1, sizeof *transfer);
	client->spare = transfer->next;
	transfer->next = client->busy;
	client->busy = transfer;
	client->busy_count++;
	transfer->request = request;
	transfer->attempts = 1;
	transfer->kept_bytes = transfer->known_bytes = 0;
	take_shortcut(client, transfer);
	transfer->has_changed_region = transfer->has_changed_trust = false;
	transfer->trusts_folder = client->trusts_folder;
	start_attempt(client, transfer);
}

static int64_t back_off_ns(struct http_client *client, const struct transfer *transfer)
{
	curl_off_t asked_s = 0;
	curl_easy_getinfo(transfer->easy, CURLINFO_RETRY_AFTER, &asked_s);
	int64_t most =
		MIN(FIRST_BACK_OFF_NS << MIN(transfer->attempts - 1, 16), LONGEST_BACK_OFF_NS);
	int64_t wait = most / 2 + (int64_t)random_below(&client->jitter, (uint64_t)most / 2);
	return asked_s > 0 ? MAX(wait, MIN(asked_s, LONGEST_RETRY_AFTER_S) * NS_PER_S) : wait;
}

static void note_costs(struct http_client *client, const struct transfer *transfer)
{
	curl_off_t sent_us = 0, answered_us = 0;
	long opened = 0;
	curl_easy_getinfo(transfer->easy, CURLINFO_PRETRANSFER_TIME_T, &sent_us);
	curl_easy_getinfo(transfer->easy, CURLINFO_STARTTRANSFER_TIME_T, &answered_us);
	curl_easy_getinfo(transfer->easy, CURLINFO_NUM_CONNECTS, &opened);
	client->connections += opened;
	client->connection_s = transfer->has_met_http2			       ? 0
			       : text_starts_with(transfer->url.data, "https") ? TLS_CONNECTION_S
									       : PLAIN_CONNECTION_S;
	/* An answer also waits for this thread, which may have been opening the others'
	 * connections. */
	int64_t opening = MAX(client->busy_count - MAX(client->connections, 1), 0);
	client->wait_s = fmax(
		(double)(answered_us - sent_us) / 1e6 - (double)opening * client->connection_s, 0);
}

/* k connections take k × connection_s + requests / k × request_s, which is least at this k. */
int64_t http_client_useful_connections(struct http_client *client, double requests,
				       int64_t bytes_each)
{
	double connection_s = client->connection_s;
	double request_s = client->wait_s + (double)bytes_each / CONNECTION_BYTES_PER_S;
	int64_t opened = client->connections;
	if (connection_s == 0)
		return INT64_MAX;
	int64_t best = (int64_t)ceil(sqrt(requests * request_s / connection_s));
	return MAX(best, opened);
}

static void end_attempt(struct http_client *client, struct transfer *transfer, CURLcode code)
{
	enum next_step next = transfer_next_step(transfer, code, &client->cloud);
	curl_multi_remove_handle(client->poller.multi, transfer->easy);
	note_progress(client, transfer);
	note_shortcut(client, transfer, next);
	client->was_reached |= transfer->response.status > 0;
	if (transfer->response.status > 0) {
		client->trusts_folder = transfer->trusts_folder;
		note_costs(client, transfer);
	}
	if (next == NEXT_ASK_ON) {
		start_attempt(client, transfer);
		return;
	}
	int64_t retries = next >= NEXT_UNREACHABLE ? client->cloud.settings.retries : 0;
	if (next == NEXT_UNREACHABLE && !client->was_reached)
		retries = MIN(retries, UNREACHABLE_RETRIES);
	if (transfer->attempts <= retries) {
		transfer->retry_at_ns = clock_now_ns() + back_off_ns(client, transfer);
		transfer->attempts++;
		transfer->redirects = 0; /* Where it led may have expired. */
		transfer->has_changed_region = false;
		return;
	}
	struct error *err = &transfer->request->err;
	if (retries)
		error_format(err, err->status, "%s (%" PRId64 " attempts)", err->message,
			     transfer->attempts);
	finish(client, transfer, next == NEXT_DONE ? 0 : -1);
}

/* Starts the retries that are due and ends stalled attempts. Returns how long it may sleep. */
static int64_t watch_clock(struct http_client *client)
{
	int64_t now = clock_now_ns(), wake_at = now + NS_PER_S;
	int64_t stall_ns = ns_from_seconds(client->cloud.settings.stall_s);
	for (const struct transfer *transfer = client->busy; transfer; transfer = transfer->next)
		note_progress(client, transfer);
	for (struct transfer *transfer = client->busy, *next; transfer; transfer = next) {
		next = transfer->next;
		if (!transfer->retry_at_ns && !stall_ns)
			continue;
		int64_t due_at =
			transfer->retry_at_ns
				? transfer->retry_at_ns
				: MAX(transfer->heard_at_ns, client->shared_heard_at_ns) + stall_ns;
		wake_at = MIN(wake_at, MAX(due_at, now));
		if (due_at > now)
			continue;
		if (transfer->retry_at_ns) {
			start_attempt(client, transfer);
			continue;
		}
		snprintf(transfer->curl_message, sizeof transfer->curl_message,
			 "nothing arrived for %s",
			 format_seconds(client->cloud.settings.stall_s).text);
		end_attempt(client, transfer, CURLE_OPERATION_TIMEDOUT);
	}
	return wake_at - now;
}

/* Returns false when the client closes. */
static bool take_orders(struct http_client *client)
{
	pthread_mutex_lock(&client->lock);
	__typeof__(client->submitted) submitted = client->submitted;
	bool cancelled = client->cancelled, closing = client->closing;
	memset(&client->submitted, 0, sizeof client->submitted);
	client->cancelled = false;
	pthread_mutex_unlock(&client->lock);

	array_each(request, &submitted)
		start_request(client, *request);
	array_free(&submitted);
	while (cancelled && client->busy) {
		struct transfer *transfer = client->busy;
		curl_multi_remove_handle(client->poller.multi, transfer->easy);
		finish(client, transfer, error_system(&transfer->request->err, "cancelled"));
	}
	return !closing;
}

static void *run_client(void *user)
{
	struct http_client *client = user;
	sigset_t broken_pipe; /* OpenSSL writes to sockets without MSG_NOSIGNAL. */
	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, NULL);
	while (take_orders(client)) {
		int count;
		poller_turn(&client->poller, watch_clock(client));
		for (CURLMsg *message;
		     (message = curl_multi_info_read(client->poller.multi, &count));) {
			char *transfer;
			curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
			end_attempt(client, (struct transfer *)transfer, message->data.result);
		}
	}
	while (client->spare) {
		struct transfer *transfer = client->spare;
		client->spare = transfer->next;
		transfer_free(transfer);
	}
	return NULL;
}

static bool start_thread(struct http_client *client)
{
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !poller_open(&client->poller))
		return false;
	if (pthread_create(&client->thread, NULL, run_client, client) != 0)
		poller_close(&client->poller);
	return client->poller.multi != NULL;
}

void http_client_submit(struct http_client *client, struct store_request *request)
{
	pthread_mutex_lock(&client->lock);
	bool running = client->poller.multi || start_thread(client);
	if (running) {
		*array_push(&client->submitted) = request;
		if (client->submitted.count == 1)
			poller_wake(&client->poller);
	}
	pthread_mutex_unlock(&client->lock);
	if (!running)
		request_finish(request, error_system(&request->err, "cannot start libcurl"));
}

static void raise_flag(struct http_client *client, bool *flag)
{
	pthread_mutex_lock(&client->lock);
	if (client->poller.multi) {
		*flag = true;
		poller_wake(&client->poller);
	}
	pthread_mutex_unlock(&client->lock);
}

void http_client_cancel(struct http_client *client)
{
	raise_flag(client, &client->cancelled);
}

void http_client_free(struct http_client *client)
{
	raise_flag(client, &client->closing);
	if (client->poller.multi) {
		pthread_join(client->thread, NULL);
		poller_close(&client->poller);
	}
	for (struct map_entry *entry = NULL; (entry = map_next(&client->shortcuts, entry));)
		free(entry->value);
	map_free(&client->shortcuts);
	cloud_free(&client->cloud);
	pthread_mutex_destroy(&client->lock);
	free(client);
}
