/*
 * OpenSSL would write each 16 KiB record to the socket by itself. Here its records collect in a
 * buffer and leave together, which costs the origin, the reader and the capture far fewer packets.
 */
#include "origin/transport.h"

#include <errno.h>
#include <openssl/err.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/files.h"

#define BATCH_BYTES (128 * 1024)

static int collect_record(BIO *bio, const char *bytes, int length)
{
	buffer_add(BIO_get_data(bio), bytes, (size_t)length);
	return length;
}

static long control_collector(BIO *bio, int command, long number, void *pointer)
{
	(void)bio, (void)number, (void)pointer;
	return command == BIO_CTRL_FLUSH;
}

static BIO *new_collector(struct buffer *records)
{
	static BIO_METHOD *method;
	if (!method && (method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "records"))) {
		BIO_meth_set_write(method, collect_record);
		BIO_meth_set_ctrl(method, control_collector);
	}
	BIO *bio = method ? BIO_new(method) : NULL;
	if (bio) {
		BIO_set_data(bio, records);
		BIO_set_init(bio, 1);
	}
	return bio;
}

bool transport_open(struct transport *transport, int fd, SSL_CTX *tls)
{
	*transport = (struct transport){ .fd = fd };
	return !tls || transport_start_tls(transport, tls);
}

bool transport_start_tls(struct transport *transport, SSL_CTX *tls)
{
	SSL *session = transport->session = SSL_new(tls);
	if (!session)
		return false;
	SSL_set_accept_state(session);
	SSL_set0_wbio(session, new_collector(&transport->records));
	return SSL_get_wbio(session) && SSL_set_rfd(session, transport->fd);
}

void transport_close(struct transport *transport)
{
	SSL_free(transport->session);
	buffer_free(&transport->records);
	close_descriptor(&transport->fd);
}

static enum flow flow_after(ssize_t result)
{
	return result < 0 && errno == EAGAIN ? FLOW_BLOCKED : FLOW_ENDED;
}

static enum flow receive_plain(struct transport *transport, struct buffer *input, size_t most_bytes)
{
	size_t room = most_bytes - input->length;
	ssize_t got = recv(transport->fd, buffer_reserve(input, room), room, 0);
	if (got <= 0)
		return flow_after(got);
	buffer_set_length(input, input->length + (size_t)got);
	return input->length == most_bytes ? FLOW_DONE : FLOW_BLOCKED;
}

static enum flow receive_tls(struct transport *transport, struct buffer *input, size_t most_bytes)
{
	SSL *session = transport->session;
	do {
		size_t room = most_bytes - input->length, got;
		if (!SSL_read_ex(session, buffer_reserve(input, room), room, &got)) {
			bool blocked = SSL_get_error(session, 0) == SSL_ERROR_WANT_READ;
			ERR_clear_error();
			return blocked ? FLOW_BLOCKED : FLOW_ENDED;
		}
		buffer_set_length(input, input->length + got);
	} while (input->length < most_bytes && SSL_has_pending(session));
	return input->length == most_bytes ? FLOW_DONE : FLOW_BLOCKED;
}

enum flow transport_receive(struct transport *transport, struct buffer *input, size_t most_bytes)
{
	if (input->length >= most_bytes)
		return FLOW_DONE;
	return (transport->session ? receive_tls : receive_plain)(transport, input, most_bytes);
}

static enum flow send_plain(struct transport *transport, struct response *response,
			    int64_t most_bytes)
{
	while (most_bytes) {
		struct piece piece = response_peek(response, most_bytes);
		int flags = piece.length < most_bytes ? MSG_MORE : 0;
		ssize_t sent = piece.text
				       ? send(transport->fd, piece.text->data + piece.offset,
					      (size_t)piece.length, flags)
				       : sendfile(transport->fd, response->file_fd,
						  &(off_t){ piece.offset }, (size_t)piece.length);
		if (sent <= 0) /* 0: the file has shrunk. */
			return flow_after(sent);
		response_advance(response, sent);
		if (sent < piece.length)
			return FLOW_BLOCKED;
		most_bytes -= sent;
	}
	return FLOW_DONE;
}

static bool copy_out(struct response *response, char *out, int64_t bytes)
{
	while (bytes) {
		struct piece piece = response_peek(response, bytes);
		if (piece.text)
			memcpy(out, piece.text->data + piece.offset, (size_t)piece.length);
		else
			piece.length =
				pread(response->file_fd, out, (size_t)piece.length, piece.offset);
		if (piece.length <= 0)
			return false;
		response_advance(response, piece.length);
		out += piece.length;
		bytes -= piece.length;
	}
	return true;
}

static enum flow send_tls(struct transport *transport, struct response *response,
			  int64_t most_bytes)
{
	static char plain[BATCH_BYTES];
	enum flow flow = FLOW_DONE;
	while (most_bytes && flow == FLOW_DONE) {
		int bytes = (int)MIN(most_bytes, BATCH_BYTES);
		if (!copy_out(response, plain, bytes) ||
		    SSL_write(transport->session, plain, bytes) != bytes) {
			ERR_clear_error();
			return FLOW_ENDED;
		}
		most_bytes -= bytes;
		flow = transport_flush(transport);
	}
	return flow;
}

enum flow transport_send(struct transport *transport, struct response *response, int64_t most_bytes)
{
	most_bytes = MIN(most_bytes, response->left_bytes);
	return (transport->session ? send_tls : send_plain)(transport, response, most_bytes);
}

enum flow transport_flush(struct transport *transport)
{
	size_t left = transport->records.length - transport->flushed_bytes;
	if (!left)
		return FLOW_DONE;
	ssize_t sent =
		send(transport->fd, transport->records.data + transport->flushed_bytes, left, 0);
	if (sent < 0)
		return flow_after(sent);
	transport->flushed_bytes += (size_t)sent;
	if ((size_t)sent < left)
		return FLOW_BLOCKED;
	buffer_set_length(&transport->records, 0);
	transport->flushed_bytes = 0;
	return FLOW_DONE;
}

void transport_say_goodbye(struct transport *transport)
{
	if (transport->session && SSL_shutdown(transport->session) < 0)
		ERR_clear_error();
}

void transport_reset_at_close(struct transport *transport)
{
	struct linger none = { .l_onoff = 1 };
	setsockopt(transport->fd, SOL_SOCKET, SO_LINGER, &none, sizeof none);
}
