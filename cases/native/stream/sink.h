/* Where a stream goes: "null", "-" or "tcp://HOST:PORT". */
#pragma once

#include "cases/native/codecs/codec.h"

struct sink {
	const char *name;
	int fd; /* -1 for the null sink, which reads every byte to add it to `sum`. */
	bool is_socket;
	uint64_t sum; /* See items_sum. */
};

/* Close it even after an error. */
int sink_open(struct sink *sink, const char *name, struct error *err);
/* These two return 0, or -1 with errno set. */
int sink_send(struct sink *sink, struct bytes items, size_t item_bytes);
int sink_drain(struct sink *sink); /* Waits until the other end has received it all. */
void sink_close(struct sink *sink);
#define scoped_sink __attribute__((cleanup(sink_close)))
