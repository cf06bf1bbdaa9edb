/* System calls without the C library, whose own `syscall` is one of the functions that we wrap. */
#include <dlfcn.h>

#include "capture/probe/library/probe.h"

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
#elif defined(__aarch64__)
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;
	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
#else
	static long (*_Atomic real)(long, ...);
	int saved = errno;
	if (!real)
		real = dlsym(RTLD_NEXT, "syscall");
	long result = real(number, a, b, c, d, e, f);
	result = result == -1 ? -errno : result;
	errno = saved;
	return result;
#endif
}

long libc_result(long kernel_result)
{
	if (kernel_result >= 0 || kernel_result < -4095)
		return kernel_result;
	errno = (int)-kernel_result;
	return -1;
}

/* The kernel fetches a new signal mask before it rejects what it is told to do with it. */
bool is_readable(const void *address)
{
	uintptr_t word = (uintptr_t)address & ~(uintptr_t)7;
	return word && kernel(rt_sigprocmask, -1, word, NULL, 8) != -EFAULT;
}
