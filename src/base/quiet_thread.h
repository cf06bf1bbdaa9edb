/* A thread that takes no signal: they are for the main thread, and SIGPIPE becomes EPIPE. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

static inline bool quiet_thread_start(pthread_t *thread, void *(*work)(void *), void *user)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	bool started = pthread_create(thread, NULL, work, user) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return started;
}
