/*
 * The bytes of a TCP connection, and when they arrived.
 *
 * A busy program reads bytes long after they came, which would pass for a slow server. The kernel
 * stamps each packet, but tells only a socket with SO_TIMESTAMPNS set, and that option would show
 * in the program's own recvmsg. So we set it just for a peek of our own, and only on a socket that
 * no other process has and that the program does not use recvmsg on.
 */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "capture/probe/library/sockets.h"

#define LOOK_EVERY_NS 500000

/* The program has set an option that our peek would undo or move. */
static _Atomic bool must_not_peek;

WRAPPER(int, setsockopt, int fd, int level, int name, const void *value, socklen_t length)
{
	enum { FIRST_NEW_TIMESTAMP = 63, LAST_NEW_TIMESTAMP = 65 }; /* Old headers lack them. */
	if (level == SOL_SOCKET &&
	    (name == SO_TIMESTAMP || name == SO_TIMESTAMPNS || name == SO_TIMESTAMPING ||
	     name == SO_PEEK_OFF || (name >= FIRST_NEW_TIMESTAMP && name <= LAST_NEW_TIMESTAMP)))
		must_not_peek = true;
	return NEXT(setsockopt)(fd, level, name, value, length);
}

/* When the last of the next `length` bytes arrived, or else `latest_ns`. It copies none of them. */
static int64_t peek_arrival_ns(int fd, size_t length, int64_t latest_ns)
{
	struct timespec stamp;
	union {
		char bytes[CMSG_SPACE(sizeof stamp)];
		struct cmsghdr header;
	} control = { 0 };
	struct msghdr message = { .msg_iov = &(struct iovec){ NULL, length },
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof control };
	if (kernel(recvmsg, fd, &message, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT) <= 0 ||
	    control.header.cmsg_level != SOL_SOCKET || control.header.cmsg_type != SCM_TIMESTAMPNS)
		return latest_ns;
	memcpy(&stamp, control.bytes + CMSG_LEN(0), sizeof stamp);
	int64_t date_ns = stamp.tv_sec * INT64_C(1000000000) + stamp.tv_nsec;
	int64_t age_ns = clock_ns(CLOCK_REALTIME) - date_ns;
	int64_t arrival_ns = now_ns() - age_ns;
	return MIN(arrival_ns, latest_ns);
}

static bool set_stamping(int fd, int on)
{
	return kernel(setsockopt, fd, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on) == 0;
}

static void record_waiting(const struct transfer *transfer)
{
	struct descriptor *socket = transfer->descriptor;
	int fd = transfer->fd, bytes = 0;
	socket->looked_ns = transfer->start_ns;
	if (kernel(ioctl, fd, FIONREAD, &bytes) < 0 || bytes <= 0)
		return;
	socket_settle(fd, socket, 0);
	socket->waiting_bytes = bytes;
	struct record record = { .kind = PROBE_WAITING,
				 .object = transfer->object,
				 .bytes = bytes };
	record.start_ns = record.end_ns = now_ns();
	if (!must_not_peek && !socket->sees_control_messages && !socket_maybe_shared(socket) &&
	    set_stamping(fd, 1)) {
		record.end_ns = peek_arrival_ns(fd, (size_t)bytes, record.end_ns);
		record.start_ns = peek_arrival_ns(fd, 1, record.end_ns);
		set_stamping(fd, 0);
	}
	record_event(record, NULL, 0);
}

void stream_begin(struct transfer *transfer)
{
	struct descriptor *socket = transfer->descriptor;
	if (!(subjects() & PROBE_SOCKETS))
		return;
	if (transfer->direction == WRITING)
		socket->senders++;
	else if (socket->waiting_bytes <= 0 &&
		 transfer->start_ns - socket->looked_ns > LOOK_EVERY_NS)
		record_waiting(transfer);
}

static void record_bytes_moved(const struct transfer *transfer, struct record record, size_t length,
			       const struct iovec *parts, size_t part_count)
{
	struct descriptor *socket = transfer->descriptor;
	record.kind = transfer->direction == READING ? PROBE_RECEIVED : PROBE_SENT;
	if (transfer->direction == READING) {
		socket->waiting_bytes = MAX(socket->waiting_bytes - (int64_t)length, 0);
		if (transfer->flags & MSG_TRUNC)
			part_count = 0;
	}
	for (size_t i = 0; i < part_count && length; i++) {
		size_t part = MIN(length, parts[i].iov_len);
		record_payload(record, parts[i].iov_base, part);
		length -= part;
	}
	record_payload(record, NULL, length);
}

/* Whether a read that returned 0 had asked for more. */
static bool has_room(const struct iovec *parts, size_t part_count)
{
	for (size_t i = 0; i < part_count; i++)
		if (parts[i].iov_len)
			return true;
	return false;
}

void stream_end(const struct transfer *transfer, ssize_t result, const struct iovec *parts,
		size_t part_count)
{
	struct descriptor *socket = transfer->descriptor;
	bool reading = transfer->direction == READING;
	bool is_in_stream = !(transfer->flags & (MSG_OOB | MSG_ERRQUEUE));
	if (result < 0) {
		socket_failed(transfer->fd, socket, errno);
	} else if (is_in_stream && (result || (reading && has_room(parts, part_count)))) {
		struct record record = { .kind = PROBE_END_OF_STREAM,
					 .object = transfer->object,
					 .start_ns = transfer->start_ns,
					 .end_ns = now_ns(),
					 .flags = reading && socket->senders > 0
							  ? RECORD_DURING_SEND
							  : 0 };
		socket_settle(transfer->fd, socket, 0);
		if (!(subjects() & PROBE_SOCKETS))
			return;
		if (!result)
			record_event(record, NULL, 0);
		else if (!reading || !(transfer->flags & MSG_PEEK))
			record_bytes_moved(transfer, record, (size_t)result, parts, part_count);
	}
	if (!reading && socket->senders > 0)
		socket->senders--;
}
