/* Another process's memory, read without stopping it. `tid` is any of its threads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

static inline bool peek_bytes(pid_t tid, uint64_t address, void *out, size_t bytes)
{
	struct iovec local = { out, bytes }, remote = { (void *)(uintptr_t)address, bytes };
	return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)bytes;
}

/* A little-endian number of up to 8 bytes; 0 if it cannot be read. */
static inline uint64_t peek_number(pid_t tid, uint64_t address, size_t bytes)
{
	uint64_t value = 0;
	return peek_bytes(tid, address, &value, bytes) ? value : 0;
}

static inline uint64_t peek_pointer(pid_t tid, uint64_t address)
{
	return peek_number(tid, address, sizeof(uint64_t));
}
