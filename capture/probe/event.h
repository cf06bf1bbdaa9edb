/*
 * What the probe saw the case do, as netbench gets it from reader.h.
 *
 * Events come in an order that agrees with the program's own: if one call returned before another
 * began, in whichever thread or process, its events come first. And bytes that were sent come
 * before an answer that another thread received while the sending call had not yet returned. So the
 * bytes of one connection are in order as they come, across threads, fork and dup.
 *
 * The case can forge events. The reader promises only that `kind` is one of those below, that
 * start_ns <= end_ns and both lie within the reader's lifetime, that 0 <= bytes <= PROBE_MAX_BYTES,
 * that -1 <= offset <= PROBE_MAX_OFFSET, and that pointers are as described. Events may be missing:
 * see struct probe_losses.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PROBE_MAX_BYTES INT32_MAX /* Linux moves no more in one call. */
#define PROBE_MAX_OFFSET (INT64_MAX / 2)

enum {			   /* The subjects that it can record. */
       PROBE_CONNECTS = 1, /* Just PROBE_LOOKUP, PROBE_CONNECTING and PROBE_CONNECTED. */
       PROBE_SOCKETS = 2,  /* The other socket events; it needs PROBE_CONNECTS too. */
       PROBE_FILES = 4,
};

enum probe_kind {
	/* Sockets. All but the first two are about a TCP socket, which `object` names. */
	PROBE_LOOKUP, /* getaddrinfo: `text` is the name, and `error` 0 or an EAI_ code. */
	PROBE_QUIC,   /* A UDP socket's first datagram to port 443: `socket`. */
	/* connect is about to be called. `socket` has only the peer that the program asked for. */
	PROBE_CONNECTING,
	/*
	 * Its outcome, before any of its bytes: `socket`, and `error` (ECANCELED if it was closed
	 * while still connecting). It is timed from the start of the connect to the end of the
	 * handshake, however late the program looked; a failure ends when the program noticed it.
	 */
	PROBE_CONNECTED,
	PROBE_ACCEPTED, /* `socket`. It may come before the other end's PROBE_CONNECTED. */
	/* A process first uses a connection that it inherited or was passed: `socket`. */
	PROBE_ADOPTED,
	/*
	 * `bytes` (never 0) of the stream, in `data`, which is NULL if they are unseen: sendfile,
	 * splice, MSG_TRUNC, or no room. A large call comes as several events with the same times.
	 * MSG_PEEK leaves no event.
	 */
	PROBE_SENT,
	PROBE_RECEIVED,
	/*
	 * The next `bytes` that the program will receive are waiting in the kernel already. The
	 * first of them arrived by start_ns and the last by end_ns, by the kernel's stamps if it
	 * has them. The probe looks before a read, at most every half millisecond, and not again
	 * until those bytes are read. Other bytes arrived by the end of their PROBE_RECEIVED, and
	 * no more than about that half millisecond earlier.
	 */
	PROBE_WAITING,
	PROBE_END_OF_STREAM, /* A read returned 0: the peer has finished. It may be repeated. */
	PROBE_BROKEN,	     /* A call failed with `error`: ECONNRESET, EPIPE, ETIMEDOUT... */
	PROBE_SHUTDOWN,	     /* The program has finished sending: `socket`. */
	/*
	 * A descriptor is about to be closed, or its process to exit: `socket`. Unless
	 * `maybe_shared`, that ends the connection. A process that is killed, or that calls _exit
	 * or exec, leaves none.
	 */
	PROBE_CLOSED,

	/* Files. `object` names a regular file, from its PROBE_OPENED or PROBE_NAMED on. */
	PROBE_OPENED,  /* `text` is the path, absolute but not tidied; or `error`, and no object. */
	PROBE_NAMED,   /* `text` is the path of a file that was inherited, or opened unseen. */
	PROBE_MISSING, /* stat or access did not find the path in `text`. */
	PROBE_READ,    /* `bytes` at `offset`, which is -1 if unknown. */
	PROBE_WRITTEN,
	PROBE_MAPPED,
	PROBE_LOADED, /* The loader has mapped the library in `text`. */

	/* Programs. These are always recorded. */
	PROBE_STARTED, /* The probe is in a new program, whose file is `text`. */
	/* `pid` is to run the program in `text`; `error` is ENOENT if its environment lacks us. */
	PROBE_EXECUTING,
	PROBE_EXEC_FAILED,
	/* The same, of a child that already runs it. `pid` is -1 if it is not known. */
	PROBE_SPAWNED,
	PROBE_IO_URING,
	PROBE_ASYNC_IO, /* POSIX or Linux AIO. */
	PROBE_KIND_COUNT
};

struct probe_address { /* All zeros if unknown. An IPv4 address is mapped, as ::ffff:a.b.c.d. */
	uint8_t ip[16];
	uint16_t port; /* In host order. */
};

struct probe_socket {
	struct probe_address local, peer;
	/*
	 * The kernel's counts, each -1 if unknown. bytes_down has arrived, and the program has not
	 * read unread_bytes of it; bytes_up is all that the program has handed over. A SYN or FIN
	 * may count as one byte. More than that beyond the events' own sum went by unseen.
	 */
	int64_t bytes_down, unread_bytes, bytes_up;
	int64_t retransmits, min_rtt_ns;
};

struct probe_event { /* It and what it points to are valid only during the call. */
	enum probe_kind kind;
	int pid, tid;
	int64_t start_ns,
		end_ns;	 /* CLOCK_MONOTONIC; of the call, unless its kind says otherwise. */
	uint64_t object; /* The same in all processes, and for all its descriptors. */
	int64_t offset, bytes;
	int error; /* An errno, or 0. */
	bool maybe_shared;
	bool during_send; /* For the reader's own use. */
	const uint8_t *data;
	const char *text;		   /* Never NULL. Any bytes, up to a NUL. */
	const struct probe_socket *socket; /* Never NULL for the kinds that name it. */
};

static inline bool probe_is_socket_event(const struct probe_event *event)
{
	return event->kind <= PROBE_CLOSED;
}

typedef void probe_event_fn(void *user, const struct probe_event *event);

struct probe_losses {
	int64_t events;	   /* Dropped for want of room. */
	bool damaged;	   /* The case wrote over the memory, so any number may be missing. */
	int64_t waited_ns; /* How long the case's threads waited for room, together. */
};
