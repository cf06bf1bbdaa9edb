/* read, write, and all their kin. */
#include "capture/probe/library/transfers.h"

#include <unistd.h>

#include "capture/probe/library/sockets.h"

static void look_at_descriptor(struct transfer *transfer, int fd, enum direction direction)
{
	transfer->descriptor = NULL;
	transfer->kind = DESCRIPTOR_OTHER;
	transfer->fd = fd;
	transfer->direction = direction;
	transfer->is_counted = true;
	transfer->flags = 0;
	transfer->destination = NULL;
	if (!subjects())
		return;
	transfer->start_ns = now_ns();
	transfer->descriptor = descriptor_find(fd, transfer->start_ns, &transfer->spare);
	transfer->kind = transfer->descriptor->kind;
	transfer->object = transfer->descriptor->object;
}

void transfer_begin(struct transfer *transfer, int fd, enum direction direction)
{
	look_at_descriptor(transfer, fd, direction);
	if (transfer->kind == DESCRIPTOR_TCP)
		stream_begin(transfer);
}

static void record_access(const struct transfer *transfer, ssize_t bytes, int64_t offset)
{
	int64_t end_ns = now_ns();
	if (offset == AT_POSITION) { /* Asking afterwards is right for O_APPEND too. */
		long position = kernel(lseek, transfer->fd, 0, SEEK_CUR);
		offset = position >= bytes ? position - bytes : -1;
	}
	struct record record = {
		.kind = transfer->direction == READING ? PROBE_READ : PROBE_WRITTEN,
		.object = transfer->object,
		.start_ns = transfer->start_ns,
		.end_ns = end_ns,
		.offset = offset,
		.bytes = bytes,
	};
	record_event(record, NULL, 0);
}

ssize_t transfer_end(struct transfer *transfer, ssize_t result, int64_t offset,
		     const struct iovec *parts, size_t part_count)
{
	if (!transfer->descriptor)
		return result;
	if (transfer->kind == DESCRIPTOR_TCP)
		stream_end(transfer, result, parts, part_count);
	if (result <= 0)
		return result;
	if (transfer->kind == DESCRIPTOR_FILE)
		record_access(transfer, result, offset);
	else if (transfer->kind == DESCRIPTOR_UDP && transfer->direction == WRITING)
		socket_sent_datagram(transfer->fd, transfer->descriptor, transfer->destination);
	if (transfer->is_counted)
		*(transfer->direction == READING ? &shared->read_bytes : &shared->written_bytes) +=
			result;
	return result;
}

/* `more` are the parameters after the first three, and `arguments` their names. */
#define WRAP_BUFFER(name, direction, offset, more, arguments)                                    \
	WRAPPER(ssize_t, name, int fd, void *bytes, size_t length LIST more)                     \
	{                                                                                        \
		struct transfer transfer;                                                        \
		transfer_begin(&transfer, fd, direction);                                        \
		ssize_t result = NEXT(name)(fd, bytes, length LIST arguments);                   \
		return transfer_end(&transfer, result, offset, &(struct iovec){ bytes, length }, \
				    1);                                                          \
	}
WRAP_BUFFER(read, READING, AT_POSITION, (), ())
WRAP_BUFFER(__read_chk, READING, AT_POSITION, (, size_t room), (, room))
WRAP_BUFFER(pread, READING, at, (, long at), (, at))
WRAP_BUFFER(pread64, READING, at, (, off64_t at), (, at))
WRAP_BUFFER(__pread_chk, READING, at, (, long at, size_t room), (, at, room))
WRAP_BUFFER(__pread64_chk, READING, at, (, off64_t at, size_t room), (, at, room))
WRAP_BUFFER(write, WRITING, AT_POSITION, (), ())
WRAP_BUFFER(pwrite, WRITING, at, (, long at), (, at))
WRAP_BUFFER(pwrite64, WRITING, at, (, off64_t at), (, at))

#define WRAP_VECTOR(name, direction, offset, more, arguments)                          \
	WRAPPER(ssize_t, name, int fd, const struct iovec *parts, int count LIST more) \
	{                                                                              \
		struct transfer transfer;                                              \
		transfer_begin(&transfer, fd, direction);                              \
		ssize_t result = NEXT(name)(fd, parts, count LIST arguments);          \
		return transfer_end(&transfer, result, offset, parts, (size_t)count);  \
	}
WRAP_VECTOR(readv, READING, AT_POSITION, (), ())
WRAP_VECTOR(preadv, READING, at, (, long at), (, at))
WRAP_VECTOR(preadv64, READING, at, (, off64_t at), (, at))
WRAP_VECTOR(preadv2, READING, at, (, long at, int flags), (, at, flags))
WRAP_VECTOR(preadv64v2, READING, at, (, off64_t at, int flags), (, at, flags))
WRAP_VECTOR(writev, WRITING, AT_POSITION, (), ())
WRAP_VECTOR(pwritev, WRITING, at, (, long at), (, at))
WRAP_VECTOR(pwritev64, WRITING, at, (, off64_t at), (, at))
WRAP_VECTOR(pwritev2, WRITING, at, (, long at, int flags), (, at, flags))
WRAP_VECTOR(pwritev64v2, WRITING, at, (, off64_t at, int flags), (, at, flags))

/* An event loop may make enough of these to look like reads that we missed. */
WRAPPER(int, eventfd_read, int fd, uint64_t *value)
{
	int result = NEXT(eventfd_read)(fd, value);
	if (result == 0 && subjects())
		shared->read_bytes += sizeof *value;
	return result;
}

WRAPPER(int, eventfd_write, int fd, uint64_t value)
{
	int result = NEXT(eventfd_write)(fd, value);
	if (result == 0 && subjects())
		shared->written_bytes += sizeof value;
	return result;
}

static void begin_on_socket(struct transfer *transfer, int fd, enum direction direction, int flags)
{
	transfer_begin(transfer, fd, direction);
	transfer->is_counted = false;
	transfer->flags = flags;
}

#define WRAP_SOCKET(name, direction, peer, more, arguments)                     \
	WRAPPER(ssize_t, name, int fd, void *bytes, size_t length, LIST more)   \
	{                                                                       \
		struct transfer transfer;                                       \
		begin_on_socket(&transfer, fd, direction, flags);               \
		transfer.destination = peer;                                    \
		ssize_t result = NEXT(name)(fd, bytes, length, LIST arguments); \
		return transfer_end(&transfer, result, AT_POSITION,             \
				    &(struct iovec){ bytes, length }, 1);       \
	}
WRAP_SOCKET(recv, READING, NULL, (int flags), (flags))
WRAP_SOCKET(__recv_chk, READING, NULL, (size_t room, int flags), (room, flags))
WRAP_SOCKET(recvfrom, READING, NULL, (int flags, void *from, void *size), (flags, from, size))
WRAP_SOCKET(__recvfrom_chk, READING, NULL, (size_t room, int flags, void *from, void *size),
	    (room, flags, from, size))
WRAP_SOCKET(send, WRITING, NULL, (int flags), (flags))
WRAP_SOCKET(sendto, WRITING, size ? to : NULL, (int flags, void *to, socklen_t size),
	    (flags, to, size))

static void begin_message(struct transfer *transfer, int fd, enum direction direction, int flags)
{
	look_at_descriptor(transfer, fd, direction);
	transfer->is_counted = false;
	transfer->flags = flags;
	if (transfer->kind != DESCRIPTOR_TCP)
		return;
	if (direction == READING)
		transfer->descriptor->sees_control_messages = true;
	stream_begin(transfer);
}

static ssize_t end_message(struct transfer *transfer, ssize_t result, const struct msghdr *message)
{
	if (result < 0)
		return transfer_end(transfer, result, AT_POSITION, NULL, 0);
	transfer->destination = message->msg_namelen ? message->msg_name : NULL;
	return transfer_end(transfer, result, AT_POSITION, message->msg_iov, message->msg_iovlen);
}

static int end_messages(struct transfer *transfer, int count, const struct mmsghdr *messages)
{
	if (count <= 0)
		end_message(transfer, count, &(struct msghdr){ 0 });
	for (int i = 0; i < count; i++) {
		if (i && transfer->kind == DESCRIPTOR_TCP && transfer->direction == WRITING)
			stream_begin(transfer);
		end_message(transfer, messages[i].msg_len, &messages[i].msg_hdr);
	}
	return count;
}

WRAPPER(ssize_t, recvmsg, int fd, struct msghdr *message, int flags)
{
	struct transfer transfer;
	begin_message(&transfer, fd, READING, flags);
	return end_message(&transfer, NEXT(recvmsg)(fd, message, flags), message);
}

WRAPPER(ssize_t, sendmsg, int fd, const struct msghdr *message, int flags)
{
	struct transfer transfer;
	begin_message(&transfer, fd, WRITING, flags);
	return end_message(&transfer, NEXT(sendmsg)(fd, message, flags), message);
}

WRAPPER(int, recvmmsg, int fd, struct mmsghdr *messages, unsigned count, int flags, void *timeout)
{
	struct transfer transfer;
	begin_message(&transfer, fd, READING, flags);
	return end_messages(&transfer, NEXT(recvmmsg)(fd, messages, count, flags, timeout),
			    messages);
}

WRAPPER(int, sendmmsg, int fd, struct mmsghdr *messages, unsigned count, int flags)
{
	struct transfer transfer;
	begin_message(&transfer, fd, WRITING, flags);
	return end_messages(&transfer, NEXT(sendmmsg)(fd, messages, count, flags), messages);
}

/* The kernel copies from `in` to `out`, and moves on each offset that it is given. */
#define WRAP_COPY(name, counted, out_offset, parameters, arguments)                                \
	WRAPPER(ssize_t, name, LIST parameters)                                                    \
	{                                                                                          \
		struct transfer from, to;                                                          \
		transfer_begin(&from, in, READING);                                                \
		transfer_begin(&to, out, WRITING);                                                 \
		from.is_counted = to.is_counted = counted;                                         \
		ssize_t result = NEXT(name) arguments;                                             \
		const off64_t *to_at = out_offset;                                                 \
		transfer_end(&from, result, result > 0 && in_at ? *in_at - result : AT_POSITION,   \
			     NULL, 0);                                                             \
		return transfer_end(&to, result,                                                   \
				    result > 0 && to_at ? *to_at - result : AT_POSITION, NULL, 0); \
	}
WRAP_COPY(sendfile, true, NULL, (int out, int in, long *in_at, size_t length),
	  (out, in, in_at, length))
WRAP_COPY(sendfile64, true, NULL, (int out, int in, off64_t *in_at, size_t length),
	  (out, in, in_at, length))
WRAP_COPY(copy_file_range, true, out_at,
	  (int in, off64_t *in_at, int out, off64_t *out_at, size_t length, unsigned flags),
	  (in, in_at, out, out_at, length, flags))
WRAP_COPY(splice, false, out_at,
	  (int in, off64_t *in_at, int out, off64_t *out_at, size_t length, unsigned flags),
	  (in, in_at, out, out_at, length, flags))
