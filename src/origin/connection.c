/*
 * A connection is always in one state. Whatever wakes it, `drive` runs its states until one says
 * what to wait for. Input is collected in any state, so that a client that leaves is noticed.
 */
#include "origin/connection.h"

#include <sys/param.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/files.h"
#include "origin/access_log.h"
#include "origin/mirror/notes.h"
#include "origin/route.h"
#include "origin/transport.h"

#define IDLE_NS (300 * NS_PER_S)
#define TURN_BYTES (2 * 1024 * 1024) /* Sent to one connection before the others get a turn. */

enum state { OPENING, READING, FETCHING, DELAYING, STALLING, SENDING, CLOSING, DRAINING };
enum next { GO_ON, AWAIT_INPUT, AWAIT_ROOM, AWAIT_TIME, AWAIT_FETCH, HANG_UP };

struct connection {
	LIST_ENTRY(connection) siblings;
	struct connections *all;
	struct origin *origin;
	int64_t number;
	struct transport transport;
	struct client client; /* Of a mirror. */
	struct event *readable, *writable, *timer;
	enum state state;
	int64_t wake_ns;   /* The state does not run before this. */
	int64_t active_ns; /* When bytes of a response last left. */

	struct buffer input;
	int64_t input_ns; /* When its latest bytes came. */
	bool input_paused, input_ended;

	struct exchange exchange;
	struct retrieval *retrieval; /* While the response waits on a mirror's real server. */
	bool keep_alive;
	int64_t due_ns; /* When the response's latency is over. */
	struct window window;
	int64_t windowed_bytes, ready_ns; /* What the window lets through, and from when. */
	struct link link;
	int64_t booked_bytes; /* What may be sent at wake_ns. */
};

static void end_exchange(struct connection *c)
{
	int *log_fd = &c->origin->access_log_fd;
	if (*log_fd >= 0 && c->exchange.response.status &&
	    access_log_write(*log_fd, c->number, &c->exchange) < 0) {
		warn_user("cannot write the access log: %m; serving on without it");
		close_descriptor(log_fd);
	}
	if (c->exchange.response.status || c->retrieval)
		notes_add_exchange(&c->client, c->origin->mirror, &c->exchange,
				   c->transport.session);
	retrieval_free(take(c->retrieval));
	response_clear(&c->exchange.response);
}

static void close_connection(struct connection *c)
{
	struct connections *all = c->all;
	struct event *events[] = { c->readable, c->writable, c->timer };
	end_exchange(c);
	client_leave(&c->client, c->origin->mirror, &c->transport);
	for (size_t i = 0; i < ARRAY_LENGTH(events); i++)
		if (events[i])
			event_free(events[i]);
	transport_close(&c->transport);
	request_free(&c->exchange.request);
	response_free(&c->exchange.response);
	buffer_free(&c->input);
	LIST_REMOVE(c, siblings);
	free(c);
	all->open_count--;
	all->on_closed(all->user);
}

static enum next await_input(struct connection *c)
{
	if (c->input_ended)
		return HANG_UP;
	if (c->input_paused && c->input.length < REQUEST_MOST_BYTES) {
		c->input_paused = false;
		event_add(c->readable, NULL);
		event_active(c->readable, EV_READ,
			     0); /* TLS may hold bytes that epoll cannot see. */
	}
	return AWAIT_INPUT;
}

static enum next run_opening(struct connection *c)
{
	c->state = READING;
	return event_add(c->readable, NULL) < 0 ? HANG_UP : AWAIT_INPUT;
}

/* Returns false for a CONNECT, which is no request of the real server's and meets no delay. */
static bool prepare_response(struct connection *c, enum request_state state)
{
	struct exchange *exchange = &c->exchange;
	struct response *response = &exchange->response;
	struct mirror_source *mirror = c->origin->mirror;
	struct retrieval_order order = { &exchange->request, response, c->timer,
					 c->transport.session };
	exchange->fate = (struct fate){ 0 };
	if (state != REQUEST_WHOLE) {
		response_start_problem(response, state == REQUEST_TOO_LARGE ? PROBLEM_TOO_LARGE
									    : PROBLEM_MALFORMED);
		client_report_malformed(&c->client, mirror);
		return true;
	}
	if (mirror && client_open_tunnel(&c->client, &order))
		return false;
	exchange->fate = faults_draw(&c->origin->faults, &exchange->request);
	if (mirror)
		c->retrieval = client_answer(&c->client, mirror, &exchange->fate, order);
	else
		route_request(&c->origin->folder, &exchange->request, &exchange->fate, response);
	return true;
}

static enum next run_reading(struct connection *c)
{
	size_t used_bytes = 0;
	enum request_state state = request_parse(&c->exchange.request, buffer_text(&c->input),
						 c->input.length, &used_bytes);
	if (state == REQUEST_PARTIAL)
		return await_input(c);
	buffer_drop_front(&c->input, used_bytes);
	bool is_delayed = prepare_response(c, state);
	c->keep_alive = !is_delayed ||
			(c->exchange.request.keep_alive && !c->exchange.fate.has[FAULT_CLOSE]);
	/* From the request's arrival, so that the time spent preparing is part of the latency. */
	c->exchange.arrived_ns = c->due_ns = c->input_ns;
	if (is_delayed)
		c->due_ns += c->origin->latency_ns + c->exchange.fate.jitter_ns;
	c->state = FETCHING;
	return GO_ON;
}

static enum next advance_retrieval(struct connection *c)
{
	enum flow flow = c->input_ended ? FLOW_ENDED : retrieval_advance(c->retrieval);
	return flow == FLOW_DONE ? GO_ON : flow == FLOW_BLOCKED ? AWAIT_FETCH : HANG_UP;
}

static enum next run_fetching(struct connection *c)
{
	struct response *response = &c->exchange.response;
	if (!response->status)
		return advance_retrieval(c);
	response_finish(response, &c->exchange.request, c->keep_alive);
	if (c->exchange.fate.has[FAULT_TRUNCATE]) {
		response_truncate(response);
		response->promised_bytes = 0;
		c->keep_alive = false;
	}
	c->wake_ns = c->due_ns;
	c->state = DELAYING;
	return GO_ON;
}

static enum next run_delaying(struct connection *c)
{
	if (c->exchange.fate.has[FAULT_RESET]) {
		transport_reset_at_close(&c->transport);
		return HANG_UP;
	}
	c->exchange.answered_ns = clock_now_ns();
	c->state = c->exchange.fate.has[FAULT_STALL] ? STALLING : SENDING;
	return GO_ON;
}

/* The shared link is booked only once the window is open, or the others would wait for it too. */
static enum next book_window(struct connection *c)
{
	c->windowed_bytes = c->exchange.response.left_bytes;
	c->wake_ns = c->ready_ns = window_book(&c->window, &c->windowed_bytes, c->due_ns);
	return GO_ON;
}

static enum next book_slice(struct connection *c)
{
	struct link *own = &c->link, *shared = &c->origin->link;
	int64_t slice_bytes = MIN(link_slice_bytes(own), link_slice_bytes(shared));
	int64_t now_ns = clock_now_ns();
	c->booked_bytes = MIN(MIN(slice_bytes, TURN_BYTES), c->windowed_bytes);
	int64_t own_ns = link_book(own, c->booked_bytes, c->ready_ns, now_ns);
	int64_t shared_ns = link_book(shared, c->booked_bytes, c->ready_ns, now_ns);
	c->windowed_bytes -= c->booked_bytes;
	c->wake_ns = MAX(own_ns, shared_ns);
	/* A slice that is due already must still wait for the other connections' turns. */
	return c->wake_ns <= now_ns && c->exchange.response.sent_bytes ? AWAIT_ROOM : GO_ON;
}

static enum next run_sending(struct connection *c)
{
	struct response *response = &c->exchange.response;
	if (!response->left_bytes && response->promised_bytes)
		return advance_retrieval(c);
	if (!response->left_bytes) {
		end_exchange(c);
		c->state = c->keep_alive ? READING : CLOSING;
		if (!c->keep_alive)
			transport_say_goodbye(&c->transport);
		return GO_ON;
	}
	if (!c->booked_bytes)
		return c->windowed_bytes ? book_slice(c) : book_window(c);
	int64_t before_bytes = response->sent_bytes;
	enum flow flow = transport_send(&c->transport, response, c->booked_bytes);
	c->booked_bytes -= response->sent_bytes - before_bytes;
	if (response->sent_bytes > before_bytes)
		c->active_ns = clock_now_ns();
	return flow == FLOW_DONE ? GO_ON : flow == FLOW_BLOCKED ? AWAIT_ROOM : HANG_UP;
}

/* Closing with input unread would send a reset, which could overtake the response. */
static enum next run_closing(struct connection *c)
{
	c->state = DRAINING;
	return shutdown(c->transport.fd, SHUT_WR) < 0 ? HANG_UP : GO_ON;
}

static enum next discard_input(struct connection *c)
{
	buffer_set_length(&c->input, 0);
	return await_input(c);
}

static enum next (*const states[])(struct connection *) = {
	[OPENING] = run_opening,    [READING] = run_reading,   [DELAYING] = run_delaying,
	[STALLING] = discard_input, [SENDING] = run_sending,   [CLOSING] = run_closing,
	[DRAINING] = discard_input, [FETCHING] = run_fetching,
};

static enum next step(struct connection *c)
{
	enum flow flow = transport_flush(&c->transport);
	if (flow != FLOW_DONE)
		return flow == FLOW_BLOCKED ? AWAIT_ROOM : HANG_UP;
	return clock_now_ns() < c->wake_ns ? AWAIT_TIME : states[c->state](c);
}

static void set_timer(struct connection *c, int64_t wait_ns)
{
	int64_t wait_us = (MAX(wait_ns, 0) + 999) / 1000;
	event_add(c->timer, &(struct timeval){ wait_us / 1000000, wait_us % 1000000 });
}

static void drive(struct connection *c)
{
	enum next next;
	while ((next = step(c)) == GO_ON)
		continue;
	int64_t now_ns = clock_now_ns(), give_up_ns = MAX(c->active_ns, c->wake_ns) + IDLE_NS;
	if (next == HANG_UP || now_ns >= give_up_ns) {
		close_connection(c);
		return;
	}
	if (next == AWAIT_ROOM)
		event_add(c->writable, NULL);
	else
		event_del(c->writable);
	set_timer(c, (next == AWAIT_TIME ? c->wake_ns : give_up_ns) - now_ns);
}

static void collect_input(struct connection *c)
{
	struct origin *origin = c->origin;
	size_t before_bytes = c->input.length;
	enum flow flow = FLOW_DONE;
	if (origin->mirror && !c->client.is_greeted && c->state == READING) {
		flow = client_greet(&c->client, origin->mirror, &c->transport, origin->tls);
		if (flow == FLOW_DONE && c->transport.session && origin->round_trip_ns) {
			event_del(c->readable);
			c->wake_ns = clock_now_ns() + origin->round_trip_ns;
			c->state = OPENING;
			return;
		}
	}
	if (flow == FLOW_DONE)
		flow = transport_receive(&c->transport, &c->input, REQUEST_MOST_BYTES);
	if (c->input.length > before_bytes)
		c->input_ns = clock_now_ns();
	c->input_paused = flow == FLOW_DONE;
	c->input_ended = flow == FLOW_ENDED;
	if (flow != FLOW_BLOCKED)
		event_del(c->readable);
}

static void on_event(evutil_socket_t fd, short what, void *user)
{
	(void)fd;
	if (what & EV_READ)
		collect_input(user);
	drive(user);
}

void connections_add(struct connections *all, int fd)
{
	struct connection *c = xcalloc(1, sizeof *c);
	c->all = all;
	c->origin = all->origin;
	c->number = ++all->opened_count;
	c->client = (struct client){ c->number, clock_now_ns() };
	c->link = c->origin->connection_link;
	c->window.round_trip_ns = c->origin->round_trip_ns;
	c->exchange.response = RESPONSE_EMPTY;
	c->wake_ns = clock_now_ns() + c->origin->connect_ns;
	c->readable = event_new(all->events, fd, EV_READ | EV_PERSIST, on_event, c);
	c->writable = event_new(all->events, fd, EV_WRITE | EV_PERSIST, on_event, c);
	c->timer = evtimer_new(all->events, on_event, c);
	LIST_INSERT_HEAD(&all->open, c, siblings);
	all->open_count++;
	if (transport_open(&c->transport, fd, c->origin->mirror ? NULL : c->origin->tls) &&
	    c->readable && c->writable && c->timer)
		drive(c);
	else
		close_connection(c);
}

void connections_close_all(struct connections *all)
{
	for (struct connection *c = LIST_FIRST(&all->open), *next; c; c = next) {
		next = LIST_NEXT(c, siblings);
		close_connection(c);
	}
}
