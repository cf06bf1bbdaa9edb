/* Ways around the other wrappers: system calls by number, and I/O that is done in the background.
 */
#include <dlfcn.h>
#include <stdarg.h>

#include "capture/probe/library/transfers.h"

/* The same on every architecture; old headers lack them. */
#define CALL_IO_URING_SETUP 425
#define CALL_CLOSE_RANGE 436

static void notice(enum probe_kind kind)
{
	static _Atomic bool noticed[PROBE_KIND_COUNT];
	if (subjects() && !atomic_exchange(&noticed[kind], true))
		record_event((struct record){ .kind = kind }, NULL, 0);
}

/* libuv, and so Node, has a ring just for epoll_ctl. That for its files has a polling thread. */
static bool is_libuv_epoll_ring(const uint32_t *parameters, const void *caller)
{
	enum { FLAGS_WORD = 2, POLLING_THREAD = 2 };
	int saved = errno;
	bool is_libuv = next_find_near(caller, "uv_version") || dlsym(RTLD_DEFAULT, "uv_version");
	dlerror();
	errno = saved;
	return is_libuv && !(parameters[FLAGS_WORD] & POLLING_THREAD);
}

static long call_by_number(long number, const long *a);

static long transfer_by_number(long number, const long *a, enum direction direction, int64_t offset,
			       bool is_vector)
{
	struct transfer transfer;
	struct iovec whole = { (void *)a[1], (size_t)a[2] };
	transfer_begin(&transfer, (int)a[0], direction);
	return transfer_end(&transfer, call_by_number(number, a), offset,
			    is_vector ? (const struct iovec *)a[1] : &whole,
			    is_vector ? (size_t)a[2] : 1);
}

WRAPPER(long, syscall, long number, ...)
{
	long a[6], result;
	va_list rest;
	va_start(rest, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(rest, long);
	va_end(rest);
	switch (number) {
	case SYS_read:
	case SYS_readv:
		return transfer_by_number(number, a, READING, AT_POSITION, number == SYS_readv);
	case SYS_pread64:
	case SYS_preadv:
		return transfer_by_number(number, a, READING, a[3], number == SYS_preadv);
	case SYS_write:
	case SYS_writev:
		return transfer_by_number(number, a, WRITING, AT_POSITION, number == SYS_writev);
	case SYS_pwrite64:
	case SYS_pwritev:
		return transfer_by_number(number, a, WRITING, a[3], number == SYS_pwritev);
	case SYS_close:
		descriptors_closing((unsigned)a[0], (unsigned)a[0]);
		break;
	case CALL_CLOSE_RANGE:
		if (!(int)a[2])
			descriptors_closing((unsigned)a[0], (unsigned)a[1]);
		break;
	case SYS_io_submit:
		notice(PROBE_ASYNC_IO);
		break;
	case CALL_IO_URING_SETUP:
		result = call_by_number(number, a);
		if (result >= 0 && subjects() &&
		    !is_libuv_epoll_ring((const uint32_t *)a[1], __builtin_return_address(0)))
			notice(PROBE_IO_URING);
		return result;
	default:
		break;
	}
	return call_by_number(number, a);
}

/* An allocator may call this while it starts, and looking up the real one may call the allocator.
 */
static long call_by_number(long number, const long *a)
{
	if (next_syscall.address)
		return NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
	return libc_result(kernel_call(number, a[0], a[1], a[2], a[3], a[4], a[5]));
}

/* Each takes at most five words, returns 0 or more on success, and may be in a library loaded late.
 */
#define WRAP_TO_NOTICE(name, kind, missing)                                                 \
	WRAPPER(int, name, long a, long b, long c, long d, long e)                          \
	{                                                                                   \
		__typeof__(&wrap_##name) real =                                             \
			(void *)NEXT(name)                                                  \
				?: next_find_for(#name, NULL, __builtin_return_address(0)); \
		int result = real ? real(a, b, c, d, e) : (int)(missing);                   \
		if (result >= 0)                                                            \
			notice(kind);                                                       \
		return result;                                                              \
	}
WRAP_TO_NOTICE(io_uring_setup, PROBE_IO_URING, -ENOSYS)
WRAP_TO_NOTICE(io_uring_queue_init, PROBE_IO_URING, -ENOSYS)
WRAP_TO_NOTICE(io_uring_queue_init_params, PROBE_IO_URING, -ENOSYS)
WRAP_TO_NOTICE(io_uring_queue_init_mem, PROBE_IO_URING, -ENOSYS)
WRAP_TO_NOTICE(aio_read, PROBE_ASYNC_IO, libc_result(-ENOSYS))
WRAP_TO_NOTICE(aio_read64, PROBE_ASYNC_IO, libc_result(-ENOSYS))
WRAP_TO_NOTICE(aio_write, PROBE_ASYNC_IO, libc_result(-ENOSYS))
WRAP_TO_NOTICE(aio_write64, PROBE_ASYNC_IO, libc_result(-ENOSYS))
