/*
 * The library that is preloaded into a case. It wraps calls of the C library, and copies what they
 * did to the memory of capture/probe/memory.h. It parses nothing.
 *
 * A wrapper may run in a signal handler on a small stack, in the child of vfork, in an allocator,
 * or in a thread that is being cancelled. So it takes no lock, allocates nothing, holds nothing
 * across the real call, and keeps no descriptor. Its own system calls go through `kernel`, which
 * neither sets errno nor is a cancellation point. It reads the program's pointers only once the
 * kernel has accepted them.
 */
#pragma once

#include <errno.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>

#include "capture/preload.h"
#include "capture/probe/memory.h"

#define EXPORTED __attribute__((visibility("default")))
#define PER_THREAD __thread __attribute__((tls_model("initial-exec")))

/* Returns minus the error number on failure. Arguments that are left out are 0. */
#define kernel(...) kernel_padded(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define kernel_padded(name, a, b, c, d, e, f, ...) \
	kernel_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
long kernel_call(long number, long a, long b, long c, long d, long e, long f);
long libc_result(long kernel_result); /* The same as the C library gives it: -1 and errno. */
bool is_readable(const void *address);

static inline int64_t clock_ns(clockid_t clock)
{
	struct timespec time;
	clock_gettime(clock, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static inline int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* The functions that wrappers stand in for: next.c. */

struct next_function {
	const char *name;
	void *_Atomic address;
};

/*
 * Starts the definition of the wrapper `name`, in which NEXT(name) is the real function, or NULL if
 * there is none. The wrapper has another name in C, since headers redirect and inline the real one.
 */
#define WRAPPER(type, name, ...)                                                           \
	static struct next_function next_##name                                            \
		__attribute__((used, section("next_functions"), aligned(16))) = { #name }; \
	EXPORTED type wrap_##name(__VA_ARGS__) __asm__(#name);                             \
	type wrap_##name(__VA_ARGS__)
#define NEXT(name) ((__typeof__(&wrap_##name))(next_##name.address ?: next_find(&next_##name)))
#define LIST(...) __VA_ARGS__ /* Unwraps a list in parentheses, for families of wrappers. */

void *next_find(struct next_function *function);
void next_find_all(void); /* At the start, as the loader must not be called in a signal handler. */
/* Looks in the library that holds `address`, and in those that it needs. */
void *next_find_near(const void *address, const char *name);
/* For a function of a library that may have been loaded late, with local scope, or twice. */
void *next_find_for(const char *name, const void *clue, const void *caller);

/* This process: process.c. */

extern struct probe_memory *_Atomic shared;
unsigned attach(void);

/* PROBE_FILES and so on, or 0 if nothing is recorded. */
static inline unsigned subjects(void)
{
	return shared ? shared->subjects : attach();
}

struct thread {
	int pid, tid;
};
struct thread this_thread(void);
/*
 * Whether our variables are another process's, as in the child of vfork, and so must not be
 * changed. The first asks the kernel; the second only if the first has lately said yes in this
 * thread.
 */
bool is_guest(void);
bool is_known_guest(void);
/* Grows whenever a child may have got copies of this process's descriptors. */
extern _Atomic unsigned children;

/* Writing records: record.c. Each fills in the order, the thread, and times that are 0. */

void record_event(struct record record, const void *body, size_t body_bytes);
void record_text(struct record record, const char *text);
/* `path` as seen from the folder `fd`, which may be AT_FDCWD; if it is empty, the path of `fd`. */
void record_path(struct record record, int fd, const char *path);
void record_link(struct record record, const char *link); /* With the link's target. */
/* In as many records as it takes; without `bytes` or without room, as a length alone. */
void record_payload(struct record record, const void *bytes, size_t length);

void stdio_start(void);
