#include "origin/mirror/upstream.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/mman.h>

#include "base/ca_variables.h"
#include "base/files.h"
#include "base/install.h"
#include "base/stretch.h"
#include "base/text.h"
#include "base/units.h"
#include "origin/mirror/libcurl.h"

#define BUNDLE_MOST_BYTES (16 << 20)
#define CONNECT_TIMEOUT_S 30L
#define RECEIVE_BUFFER_BYTES (256L << 10)
#define KEPT_CONNECTIONS 256L

struct upstream {
	struct event_base *events;
	struct event *timer;
	CURLM *multi;
	int own_port;
	int bundle_fd; /* -1: libcurl's own authorities. */
};

struct transfer {
	struct fetch fetch;
	struct upstream *upstream;
	struct event *wake;
	CURL *easy;
	struct curl_slist *headers;
	size_t most_bytes;
	bool paused, met_itself;
	char error[CURL_ERROR_SIZE];
};

void query_copy(struct query *copy, const struct query *query)
{
	*copy = (struct query){ query->is_head, xstrdup(query->url) };
	strlist_add_all(&copy->headers, &query->headers);
}

void query_free(struct query *query)
{
	free(take(query->url));
	strlist_free(&query->headers);
}

static void finish(struct transfer *transfer, CURLcode code)
{
	const char *cause = *transfer->error ? transfer->error : libcurl.easy_strerror(code);
	transfer->fetch.done = true;
	if (transfer->met_itself)
		transfer->fetch.failure =
			xstrdup("that is the mirror's own address; use it as a proxy");
	else if (code == CURLE_PEER_FAILED_VERIFICATION)
		transfer->fetch.failure = xasprintf("%s; name its CA in SSL_CERT_FILE", cause);
	else if (code != CURLE_OK || !transfer->fetch.has_head)
		transfer->fetch.failure = xstrdup(code ? cause : "its answer was cut short");
	event_active(transfer->wake, EV_TIMEOUT, 0);
}

static void on_ready(evutil_socket_t fd, short what, void *user)
{
	struct upstream *upstream = user;
	int count, ready = (what & EV_READ ? CURL_CSELECT_IN : 0) |
			   (what & EV_WRITE ? CURL_CSELECT_OUT : 0);
	libcurl.multi_socket_action(upstream->multi, fd < 0 ? CURL_SOCKET_TIMEOUT : fd, ready,
				    &count);
	for (CURLMsg *message; (message = libcurl.multi_info_read(upstream->multi, &count));) {
		char *transfer;
		libcurl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
		finish((struct transfer *)transfer, message->data.result);
	}
}

static int watch_socket(CURL *easy, curl_socket_t fd, int wanted, void *user, void *old_event)
{
	struct upstream *upstream = user;
	struct event *event = NULL;
	(void)easy;
	if (old_event)
		event_free(old_event);
	if (wanted != CURL_POLL_REMOVE)
		event = event_new(upstream->events, fd,
				  (short)(EV_PERSIST | (wanted & CURL_POLL_IN ? EV_READ : 0) |
					  (wanted & CURL_POLL_OUT ? EV_WRITE : 0)),
				  on_ready, upstream);
	libcurl.multi_assign(upstream->multi, fd, event);
	return event ? event_add(event, NULL) : 0;
}

static int set_timer(CURLM *multi, long wait_ms, void *user)
{
	struct event *timer = ((struct upstream *)user)->timer;
	(void)multi;
	return wait_ms < 0 ? event_del(timer)
			   : event_add(timer,
				       &(struct timeval){ wait_ms / 1000, wait_ms % 1000 * 1000 });
}

/* Which client asked is unknown, so the authorities that the user named to any of them count. */
static int gather_authorities(void)
{
	scoped_buffer struct buffer bundle = { 0 };
	for (const struct ca_variable *variable = ca_variables; variable->name; variable++) {
		const char *path = getenv(variable->name);
		if (path && read_file_at(AT_FDCWD, path, BUNDLE_MOST_BYTES, &bundle) == 0)
			buffer_add_char(&bundle, '\n');
	}
	int fd = bundle.length ? memfd_create("authorities", MFD_CLOEXEC) : -1;
	if (fd >= 0 && write_all(fd, bundle.data, bundle.length) < 0)
		close_descriptor(&fd);
	return fd;
}

struct upstream *upstream_new(struct event_base *events, int own_port, struct error *err)
{
	if (libcurl_load(err) < 0)
		return NULL;
	struct upstream *upstream = xmalloc(sizeof *upstream);
	*upstream = (struct upstream){ events, evtimer_new(events, on_ready, upstream),
				       libcurl.multi_init(), own_port, gather_authorities() };
	if (!upstream->timer || !upstream->multi)
		abort(); /* Out of memory. */
	libcurl.multi_setopt(upstream->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
	libcurl.multi_setopt(upstream->multi, CURLMOPT_SOCKETDATA, upstream);
	libcurl.multi_setopt(upstream->multi, CURLMOPT_TIMERFUNCTION, set_timer);
	libcurl.multi_setopt(upstream->multi, CURLMOPT_TIMERDATA, upstream);
	libcurl.multi_setopt(upstream->multi, CURLMOPT_MAXCONNECTS, KEPT_CONNECTIONS);
	return upstream;
}

void upstream_free(struct upstream *upstream)
{
	if (!upstream)
		return;
	libcurl.multi_cleanup(upstream->multi);
	event_free(upstream->timer);
	close_descriptor(&upstream->bundle_fd);
	free(upstream);
}

static void end_head(struct transfer *transfer)
{
	long status = 0;
	struct head *head = &transfer->fetch.head;
	libcurl.easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
	head->status = (int)status;
	transfer->fetch.has_head = status >= 200;
	event_active(transfer->wake, EV_TIMEOUT, 0);
}

static size_t on_header(char *bytes, size_t size, size_t length, void *user)
{
	struct transfer *transfer = user;
	struct head *head = &transfer->fetch.head;
	scoped_free char *line = xstrndup(bytes, length);
	(void)size;
	line[strcspn(line, "\r\n")] = '\0';
	if (transfer->fetch.has_head) /* A trailer. */
		return length;
	if (text_starts_with(line, "HTTP/")) {
		head_free(head);
		head->size_bytes = -1;
	} else if (!*line) {
		end_head(transfer);
	} else if (header_is_one_of(line, WORDS("Content-Length"))) {
		const char *value = strchr(line, ':') + 1;
		if (!parse_integer(value + strspn(value, " \t"), &head->size_bytes) ||
		    head->size_bytes < 0)
			head->size_bytes = -1;
	} else if (header_is_valid(line) && !header_is_hop(line)) {
		strlist_adopt(&head->headers, take(line));
	}
	return length;
}

static size_t on_body(char *bytes, size_t size, size_t length, void *user)
{
	struct transfer *transfer = user;
	(void)size;
	if ((transfer->paused = transfer->fetch.body.length >= transfer->most_bytes))
		return CURL_WRITEFUNC_PAUSE;
	buffer_add(&transfer->fetch.body, bytes, length);
	event_active(transfer->wake, EV_TIMEOUT, 0);
	return length;
}

/* A request to the origin's own address would go round for ever. */
static curl_socket_t open_socket(void *user, curlsocktype purpose, struct curl_sockaddr *address)
{
	struct transfer *transfer = user;
	const struct sockaddr_in *v4 = (const struct sockaddr_in *)&address->addr;
	(void)purpose;
	if (address->family == AF_INET && ntohs(v4->sin_port) == transfer->upstream->own_port &&
	    (ntohl(v4->sin_addr.s_addr) == INADDR_LOOPBACK || !v4->sin_addr.s_addr)) {
		transfer->met_itself = true;
		return CURL_SOCKET_BAD;
	}
	return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

/* Exactly the client's, since they may be signed. */
static struct curl_slist *list_headers(const struct strlist *headers)
{
	struct curl_slist *list =
		header_find(headers, "Accept") ? NULL : libcurl.slist_append(NULL, "Accept:");
	array_each(line, headers) {
		scoped_free char *copy = xstrdup(*line);
		char *colon = strchr(copy, ':');
		if (!colon[1 +
			   strspn(colon + 1, " ")]) /* How libcurl is told to send an empty one. */
			memcpy(colon, ";", 2);
		list = libcurl.slist_append(list, copy);
	}
	return list;
}

static void set_trust(CURL *easy, const struct upstream *upstream)
{
	scoped_free char *bundle = xasprintf("/proc/self/fd/%d", upstream->bundle_fd);
	libcurl.easy_setopt(easy, CURLOPT_CAINFO,
			    upstream->bundle_fd >= 0 ? bundle : install_system_certificates());
	if (getenv("SSL_CERT_DIR"))
		libcurl.easy_setopt(easy, CURLOPT_CAPATH, getenv("SSL_CERT_DIR"));
}

struct fetch *fetch_start(struct upstream *upstream, const struct query *query, struct event *wake)
{
	struct transfer *transfer = xmalloc(sizeof *transfer);
	CURL *easy = libcurl.easy_init();
	if (!easy)
		abort(); /* Out of memory. */
	*transfer = (struct transfer){ .upstream = upstream,
				       .wake = wake,
				       .easy = easy,
				       .headers = list_headers(&query->headers),
				       .most_bytes = RECEIVE_BUFFER_BYTES };
	libcurl.easy_setopt(easy, CURLOPT_URL, query->url);
	libcurl.easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
	libcurl.easy_setopt(easy, CURLOPT_NOBODY, (long)query->is_head);
	libcurl.easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->headers);
	/* A paused HTTP/2 stream goes on arriving, into memory. */
	libcurl.easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
	libcurl.easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	libcurl.easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_S);
	libcurl.easy_setopt(easy, CURLOPT_BUFFERSIZE, RECEIVE_BUFFER_BYTES);
	libcurl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	libcurl.easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error);
	libcurl.easy_setopt(easy, CURLOPT_PRIVATE, transfer);
	libcurl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	libcurl.easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
	libcurl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	libcurl.easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
	libcurl.easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
	libcurl.easy_setopt(easy, CURLOPT_OPENSOCKETDATA, transfer);
	set_trust(easy, upstream);
	if (libcurl.multi_add_handle(upstream->multi, easy) != CURLM_OK)
		finish(transfer, CURLE_FAILED_INIT);
	return &transfer->fetch;
}

void fetch_resume(struct fetch *fetch, size_t most_bytes)
{
	struct transfer *transfer = (struct transfer *)fetch;
	transfer->most_bytes = most_bytes;
	if (transfer->paused && !fetch->done && fetch->body.length < most_bytes) {
		transfer->paused = false;
		libcurl.easy_pause(transfer->easy, CURLPAUSE_CONT);
	}
}

void fetch_free(struct fetch *fetch)
{
	struct transfer *transfer = (struct transfer *)fetch;
	if (!transfer)
		return;
	libcurl.multi_remove_handle(transfer->upstream->multi, transfer->easy);
	libcurl.easy_cleanup(transfer->easy);
	libcurl.slist_free_all(transfer->headers);
	head_free(&fetch->head);
	buffer_free(&fetch->body);
	free(fetch->failure);
	free(transfer);
}
