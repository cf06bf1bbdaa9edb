/* HTTP Archive 1.2: a page for each run, and an entry for each of its requests. */
#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>
#include <time.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/url.h"
#include "record/access.h"
#include "report/emit.h"
#include "report/export/formats.h"

#define NOT_AVAILABLE (-1)
#define LATEST_DATE_S 9e9

struct har {
	struct buffer json;
	size_t entries;
};

struct har_entry {
	const struct result *result;
	const struct request *request;
	enum access_outcome outcome;
	const struct connection *connection; /* May be NULL. */
	bool opens_connection;
};

/* To the microsecond; 0 where an end is unknown. */
static double milliseconds(double seconds)
{
	return seconds > 0 ? rint(seconds * 1e6) / 1e3 : 0;
}

static void add_date(struct buffer *json, const struct result *result, double offset_s)
{
	struct tm fields = { 0 };
	const char *fraction =
		strptime(text_or_empty(result->started_at), "%Y-%m-%dT%H:%M:%S", &fields);
	double date_s = fraction ? (double)timegm(&fields) + strtod(fraction, NULL) + offset_s : 0;
	int64_t date_ms = llround(fmin(fmax(date_s, 0), LATEST_DATE_S) * 1e3);
	emit_text(json, "startedDateTime", clock_format_date(date_ms * NS_PER_MS).text);
}

static void add_page_id(struct buffer *json, const char *key, const struct result *result)
{
	scoped_free char *id = xasprintf("run-%" PRId64, result->run_id);
	emit_text(json, key, id);
}

static int add_page(void *user, const struct result *result, struct error *err)
{
	(void)err;
	struct buffer *json = user;
	scoped_free char *title = export_title(result);
	emit_open(json, NULL, '{');
	add_date(json, result, 0);
	add_page_id(json, "id", result);
	emit_text(json, "title", title);
	emit_open(json, "pageTimings", '{');
	emit_number(json, "onLoad",
		    isnan(result->total_s) ? NOT_AVAILABLE : milliseconds(result->total_s));
	emit_close(json, '}');
	emit_close(json, '}');
	export_flush(json);
	return 0;
}

/* Clients send characters that a URI may not hold, and an estimated request has no URL. */
static char *uri_of(const struct har_entry *entry)
{
	const struct connection *connection = entry->connection;
	const char *url = entry->request->url;
	scoped_free char *made = NULL;
	if (!url || !strstr(url, "://")) {
		const char *host = !connection		     ? NULL
				   : connection->server_name ? connection->server_name
							     : connection->peer;
		url = made = xasprintf("http%s://%s/", connection && connection->tls ? "s" : "",
				       host ? host : "unknown.invalid");
	}
	const char *path = url_path(url);
	struct buffer uri = { 0 };
	for (const char *at = url; *at; at++) {
		unsigned char c = (unsigned char)*at;
		bool is_escape = c == '%' && isxdigit((unsigned char)at[1]) &&
				 isxdigit((unsigned char)at[2]);
		if ((c < 0x80 && isalnum(c)) || strchr("-._~:/?@!$&'()*+,;=", c) || is_escape ||
		    (at < path && strchr("[]", c)))
			buffer_add_char(&uri, *at);
		else
			buffer_printf(&uri, "%%%02X", c);
	}
	return buffer_take(&uri);
}

static void add_pair(struct buffer *json, const char *name, const char *value)
{
	if (!value)
		return;
	emit_open(json, NULL, '{');
	emit_text(json, "name", name);
	emit_text(json, "value", value);
	emit_close(json, '}');
}

static void add_query(struct buffer *json, const char *uri)
{
	scoped_strlist struct strlist pairs = { 0 };
	const char *query = strchr(uri, '?');
	if (query && query[1])
		strlist_split(&pairs, query + 1, '&');
	emit_open(json, "queryString", '[');
	array_each(pair, &pairs) {
		char *value = *pair;
		strsep(&value, "=");
		add_pair(json, *pair, text_or_empty(value));
	}
	emit_close(json, ']');
}

/* What a request and a response both have. Leaves the list of headers open. */
static void begin_message(struct buffer *json, const char *key, const struct request *request,
			  int64_t body_bytes)
{
	emit_open(json, key, '{');
	emit_text(json, "httpVersion", text_or_empty(request->protocol));
	emit_number(json, "headersSize", NOT_AVAILABLE);
	emit_number(json, "bodySize", body_bytes < 0 ? NOT_AVAILABLE : (double)body_bytes);
	emit_open(json, "cookies", '[');
	emit_close(json, ']');
	emit_open(json, "headers", '[');
}

static void add_request(struct buffer *json, const struct har_entry *entry)
{
	const struct request *request = entry->request;
	scoped_free char *uri = uri_of(entry);
	begin_message(json, "request", request, request->body_bytes_up);
	add_pair(json, "Range", request->range);
	emit_close(json, ']');
	emit_text(json, "method", request->method ? request->method : "UNKNOWN");
	emit_text(json, "url", uri);
	add_query(json, uri);
	emit_close(json, '}');
}

static void add_response(struct buffer *json, const struct request *request)
{
	begin_message(json, "response", request, request->body_bytes);
	add_pair(json, "Content-Range", request->content_range);
	add_pair(json, "Content-Type", request->content_type);
	add_pair(json, "Location", request->location);
	add_pair(json, "Retry-After", request->retry_after);
	emit_close(json, ']');
	emit_number(json, "status", fmax((double)request->http_status, 0)); /* As browsers do. */
	emit_text(json, "statusText", "");
	emit_text(json, "redirectURL", text_or_empty(request->location));
	emit_open(json, "content", '{');
	emit_number(json, "size", fmax((double)request->body_bytes, 0));
	emit_text(json, "mimeType", request->content_type ? request->content_type : "x-unknown");
	emit_close(json, '}');
	emit_close(json, '}');
}

/* HAR lays the stages end to end, so the handshakes go just before the request that needed them. */
static void add_timings(struct buffer *json, const struct har_entry *entry)
{
	const struct request *request = entry->request;
	const struct connection *opened = entry->opens_connection ? entry->connection : NULL;
	double ssl_ms = opened ? milliseconds(opened->handshake_s) : 0;
	double connect_ms = opened ? milliseconds(opened->connect_s) + ssl_ms : 0;
	double answered_s = fmin(request->response_start_s, request->end_s);
	/* A server may answer before the request's last byte is sent. */
	double sent_s =
		isnan(request->sent_s) ? request->start_s : fmin(request->sent_s, answered_s);
	double send_ms = milliseconds(sent_s - request->start_s);
	double wait_ms = milliseconds(answered_s - sent_s);
	double receive_ms = milliseconds(request->end_s - answered_s);
	add_date(json, entry->result, request->start_s - connect_ms / 1e3);
	emit_number(json, "time", connect_ms + send_ms + wait_ms + receive_ms);
	emit_open(json, "timings", '{');
	emit_number(json, "connect", connect_ms > 0 ? connect_ms : NOT_AVAILABLE);
	emit_number(json, "ssl", ssl_ms > 0 ? ssl_ms : NOT_AVAILABLE);
	emit_number(json, "send", send_ms);
	emit_number(json, "wait", wait_ms);
	emit_number(json, "receive", receive_ms);
	emit_close(json, '}');
}

static void add_connection(struct buffer *json, const struct connection *connection)
{
	struct in6_addr address;
	struct endpoint peer = export_endpoint(connection->peer);
	scoped_free char *number = xasprintf("%" PRId64, connection->connection);
	emit_text(json, "connection", number);
	if (inet_pton(AF_INET, peer.host, &address) == 1 ||
	    inet_pton(AF_INET6, peer.host, &address) == 1)
		emit_text(json, "serverIPAddress", peer.host);
}

static void add_entry(struct buffer *json, const struct har_entry *entry)
{
	const struct request *request = entry->request;
	emit_open(json, NULL, '{');
	add_page_id(json, "pageref", entry->result);
	add_timings(json, entry);
	add_request(json, entry);
	add_response(json, request);
	emit_open(json, "cache", '{');
	emit_close(json, '}');
	if (entry->connection)
		add_connection(json, entry->connection);
	if (request->phase != UNKNOWN)
		emit_text(json, "_phase", entry->result->phases.items[request->phase].phase);
	emit_text(json, "_outcome", outcome_name(entry->outcome));
	emit_text(json, "_site", request->site);
	if (!request->exact)
		emit_text(json, "comment",
			  "An estimate: the connection could not be read as HTTP.");
	else if (!request->complete)
		emit_text(json, "comment", "The response was incomplete.");
	emit_close(json, '}');
	export_flush(json);
}

static int add_entries(void *user, const struct result *result, struct error *err)
{
	(void)err;
	struct har *har = user;
	const struct ledger *ledger = &result->ledger;
	scoped_free bool *used = xcalloc(ledger->connections.count, sizeof *used);
	struct access_cursor cursor = { result, SOURCE_HTTP };
	for (struct access access; access_next(&cursor, &access);) {
		struct har_entry entry = { result, access.request, access.outcome };
		int64_t index = export_find_connection(ledger, access.request->connection);
		if (index != UNKNOWN) {
			entry.connection = &ledger->connections.items[index];
			entry.opens_connection = !used[index];
			used[index] = true;
		}
		add_entry(&har->json, &entry);
		har->entries++;
	}
	return 0;
}

static int add_log(struct har *har, const struct export *export, struct error *err)
{
	struct buffer *json = &har->json;
	emit_open(json, NULL, '{');
	emit_open(json, "log", '{');
	emit_text(json, "version", "1.2");
	emit_open(json, "creator", '{');
	emit_text(json, "name", PACKAGE_NAME);
	emit_text(json, "version", PACKAGE_VERSION);
	emit_close(json, '}');
	emit_open(json, "pages", '[');
	if (db_each_result(export->db, export->runs, WITHOUT_LEDGER, add_page, json, err) < 0)
		return -1;
	emit_close(json, ']');
	emit_open(json, "entries", '[');
	if (db_each_result(export->db, export->runs, WITH_LEDGER, add_entries, har, err) < 0)
		return -1;
	printf("%s]}}\n", buffer_text(json));
	return 0;
}

int export_har(const struct export *export, struct error *err)
{
	struct har har = { 0 };
	int outcome = add_log(&har, export, err);
	buffer_free(&har.json);
	if (outcome == 0 && !har.entries)
		warn_user("these runs have no requests; 'netbench track' records them");
	return outcome;
}
