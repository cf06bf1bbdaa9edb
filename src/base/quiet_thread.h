/* A thread that takes no signal: they are for the main thread, and SIGPIPE becomes EPIPE. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* False, with errno set, if it cannot be started. */
static inline bool quiet_thread_start(pthread_t *thread, void *(*work)(void *), void *user)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errno = pthread_create(thread, NULL, work, user);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return errno == 0;
}
