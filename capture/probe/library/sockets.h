/* TCP connections: their life in sockets.c, and their bytes in stream.c. */
#pragma once

#include "capture/probe/library/transfers.h"

int socket_option(int fd, int name); /* Of the level SOL_SOCKET; 0 if it cannot be read. */
enum descriptor_kind socket_kind(int fd);
void socket_adopt(int fd, struct descriptor *socket);
/* Records the outcome of its connect, if that is still to do, and says whether it was. */
bool socket_settle(int fd, struct descriptor *socket, int error);
/* Records an error of a call on it, if the error is the connection's. */
void socket_failed(int fd, struct descriptor *socket, int error);
bool socket_maybe_shared(const struct descriptor *socket);
void socket_closing(int fd, struct descriptor *socket);
void socket_sent_datagram(int fd, struct descriptor *socket, const struct sockaddr *destination);
void sockets_record_open_ones(void);

void stream_begin(struct transfer *transfer);
void stream_end(const struct transfer *transfer, ssize_t result, const struct iovec *parts,
		size_t part_count);
