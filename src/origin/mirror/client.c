#include "origin/mirror/client.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "mirror/journal.h"
#include "origin/mirror/notes.h"
#include "origin/mirror/question.h"
#include "origin/route.h"

#define TLS_HANDSHAKE 22

/* Returns 0, or an error number: ENOENT if the peer is not on this machine, or has gone. */
static int find_peer_user(int fd, uid_t *user)
{
	struct sockaddr_in own = { 0 }, peer = { 0 };
	if (getsockname(fd, &own, &(socklen_t){ sizeof own }) < 0 ||
	    getpeername(fd, &peer, &(socklen_t){ sizeof peer }) < 0)
		return ENOENT;
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} question = {
		{ sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
		{ AF_INET, IPPROTO_TCP, .idiag_states = ~0U,
		  .id = { peer.sin_port,
			  own.sin_port,
			  { peer.sin_addr.s_addr },
			  { own.sin_addr.s_addr },
			  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
	};
	struct {
		struct nlmsghdr header;
		union {
			struct inet_diag_msg socket;
			struct nlmsgerr failure;
		};
	} answer;
	scoped_fd int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
	if (kernel < 0 || send(kernel, &question, sizeof question, 0) < 0 ||
	    recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) < 0)
		return errno;
	if (answer.header.nlmsg_type == NLMSG_ERROR)
		return -answer.failure.error;
	*user = answer.socket.idiag_uid;
	return answer.socket.idiag_inode ? 0 : ENOENT; /* A closed socket is shown as root's. */
}

/* Other users must not read the mirror through us. */
static bool is_owner(const struct mirror_source *source, int fd)
{
	uid_t user = 0;
	if (find_peer_user(fd, &user) == 0 && (user == geteuid() || user == 0))
		return true;
	journal_add(
		source->journal_fd, JOURNAL_REFUSED,
		"the mirror refused a connection, because it could not verify that it came from your user");
	return false;
}

/* Returns whether the probe made this connection. */
static bool ask_probe(struct client *client, struct steering *steering, int fd)
{
	struct sockaddr_in peer = { 0 };
	getpeername(fd, &peer, &(socklen_t){ sizeof peer });
	client->client_port = ntohs(peer.sin_port);
	struct steering_address meant = steering->destinations[client->client_port];
	steering->destinations[client->client_port].port = 0; /* Another may get that port. */
	if (meant.port && !steering_is_origin(steering, &meant)) {
		steering_format_host(&meant, client->host);
		client->port = meant.port;
	}
	return meant.port;
}

enum flow client_greet(struct client *client, struct mirror_source *source,
		       struct transport *transport, SSL_CTX *tls)
{
	char first;
	ssize_t got = recv(transport->fd, &first, 1, MSG_PEEK);
	if (got < 0 && errno == EAGAIN)
		return FLOW_BLOCKED;
	bool is_unseen = source->steering && !client->client_port &&
			 !ask_probe(client, source->steering, transport->fd);
	if (got <= 0 || !is_owner(source, transport->fd))
		return FLOW_ENDED;
	if (is_unseen) {
		client->is_unseen = true;
		notes_add_opening(client, source);
	}
	client->is_greeted = true;
	if (first == TLS_HANDSHAKE && !(transport_start_tls(transport, tls) &&
					SSL_set_app_data(transport->session, client->host)))
		return FLOW_ENDED;
	return FLOW_DONE;
}

static bool read_destination(struct client *client, const char *target)
{
	const char *colon = strrchr(target, ':');
	int64_t port;
	if (!colon || !parse_integer(colon + 1, &port) || port < 1 || port > UINT16_MAX)
		return false;
	int bracket = *target == '[' && colon[-1] == ']';
	int length = (int)(colon - target) - 2 * bracket;
	client->port = (int)port;
	return length > 0 && snprintf(client->host, sizeof client->host, "%.*s", length,
				      target + bracket) < (int)sizeof client->host;
}

bool client_open_tunnel(struct client *client, const struct retrieval_order *order)
{
	if (!text_equal(order->request->method, "CONNECT"))
		return false;
	if (!order->is_tls && read_destination(client, order->request->target)) {
		response_start(order->response, 200);
		response_add_header(order->response, "Content-Type", STEERING_TUNNEL_TYPE);
		client->is_greeted = false;
	} else {
		response_start_problem(order->response, PROBLEM_MALFORMED);
	}
	return true;
}

struct retrieval *client_answer(struct client *client, struct mirror_source *source,
				const struct fate *fate, struct retrieval_order order)
{
	client->has_asked = true;
	order.port = client->port;
	order.ignore_range = fate->has[FAULT_IGNORE_RANGE];
	if (!route_turn_away(order.request, fate, order.response))
		return retrieval_start(source, &order);
	struct question question;
	if (order.response->status == 405 &&
	    question_read(&question, order.request, order.is_tls, order.port)) {
		journal_add(
			source->journal_fd, JOURNAL_REFUSED,
			"the mirror refused to %s %s, because it forwards only GET and HEAD requests",
			order.request->method, question.url);
		question_free(&question);
	}
	return NULL;
}

void client_leave(const struct client *client, const struct mirror_source *source,
		  const struct transport *transport)
{
	if (client->is_greeted && transport->session && !client->has_asked)
		journal_add(
			source->journal_fd, JOURNAL_DISTRUSTED,
			"a client rejected the mirror's certificate; if the program sets its own CA file, set SSL_CERT_FILE to that file instead");
	notes_add_closing(client, source);
}

void client_report_malformed(const struct client *client, const struct mirror_source *source)
{
	if (client->port)
		journal_add(source->journal_fd, JOURNAL_REFUSED,
			    "the mirror refused a connection to port %d, as it was not HTTP/1",
			    client->port);
}
