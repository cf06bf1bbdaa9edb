#include <dirent.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 30) /* Which lets a linter with a newer one read this file. */
#include "old_glibc.h"

#define NS_PER_S 1000000000

extern const char *const sys_sigabbrev[];

void closefrom(int first_fd)
{
	DIR *folder = syscall(__NR_close_range, first_fd, ~0U, 0) ? opendir("/proc/self/fd") : NULL;
	if (!folder)
		return;
	for (struct dirent *entry; (entry = readdir(folder));) {
		int fd = (int)strtol(entry->d_name, NULL, 10);
		if (fd >= first_fd && fd != dirfd(folder))
			close(fd);
	}
	closedir(folder);
}

long getdents64(int fd, void *buffer, unsigned long buffer_bytes)
{
	return syscall(SYS_getdents64, fd, buffer, buffer_bytes);
}

int gettid(void)
{
	return (int)syscall(SYS_gettid);
}

int tgkill(int pid, int tid, int signal)
{
	return (int)syscall(SYS_tgkill, pid, tid, signal);
}

const char *sigabbrev_np(int signal)
{
	return signal > 0 && signal <= SIGSYS ? sys_sigabbrev[signal] : NULL;
}

static int64_t nanoseconds(struct timespec time)
{
	return (int64_t)time.tv_sec * NS_PER_S + time.tv_nsec;
}

static struct timespec on_the_wall_clock(clockid_t clock, struct timespec until)
{
	struct timespec now, wall;
	clock_gettime(clock, &now);
	clock_gettime(CLOCK_REALTIME, &wall);
	int64_t ns = nanoseconds(wall) + (nanoseconds(until) - nanoseconds(now));
	return (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
}

int pthread_cond_clockwait(void *condition, void *mutex, int clock, const struct timespec *until)
{
	struct timespec wall = on_the_wall_clock(clock, *until);
	return pthread_cond_timedwait(condition, mutex, &wall);
}

int sem_clockwait(void *semaphore, int clock, const struct timespec *until)
{
	struct timespec wall = on_the_wall_clock(clock, *until);
	return sem_timedwait(semaphore, &wall);
}
#endif
