/*
 * What each descriptor is. Asking the kernel on every call would cost more than all the rest of the
 * probe, so the answer is kept, and forgotten by the wrappers of close and dup. In case a
 * descriptor is closed behind their backs, an answer is checked again when it is a few milliseconds
 * old.
 */
#pragma once

#include "capture/probe/library/probe.h"

enum descriptor_kind {
	DESCRIPTOR_UNKNOWN,
	DESCRIPTOR_OTHER,
	DESCRIPTOR_FILE,
	DESCRIPTOR_TCP,
	DESCRIPTOR_UDP
};

struct descriptor {
	_Atomic enum descriptor_kind kind;
	_Atomic uint64_t object;
	_Atomic int64_t checked_ns;
	/* The rest is for sockets. */
	_Atomic int64_t connect_ns; /* When a connect began whose outcome is not recorded. */
	_Atomic int64_t looked_ns, waiting_bytes; /* See PROBE_WAITING. */
	_Atomic int senders;			  /* Calls that are under way. */
	_Atomic unsigned children; /* The process's count, when the socket was made. */
	_Atomic bool has_peer, copied;
	_Atomic bool sees_control_messages; /* The program uses recvmsg on it. */
};

/*
 * Each returns the entry for `fd`, or else `spare`, filled in: where there is no entry, or it is
 * not this process's to change. The first records a file or connection that is new to the process.
 * The second is for one that the caller will record, and keeps what is known if it is the same
 * object.
 */
struct descriptor *descriptor_find(int fd, int64_t time_ns, struct descriptor *spare);
struct descriptor *descriptor_learn(int fd, struct descriptor *spare);

int descriptor_limit(void); /* No entry from here on has been used. */
enum descriptor_kind descriptor_known_kind(int fd);

void descriptors_closing(unsigned first, unsigned last); /* Before they are closed. */
