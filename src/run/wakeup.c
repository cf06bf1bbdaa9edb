#include "run/wakeup.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "run/runner.h"

static atomic_int event_fd = -1;
static atomic_bool interrupted;

static void on_signal(int number)
{
	int saved = errno;
	if (number != SIGCHLD)
		interrupted = true;
	eventfd_write(event_fd, 1);
	errno = saved;
}

static void catch_signal(int number)
{
	sigset_t set;
	sigaction(number, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART },
		  NULL);
	sigemptyset(&set);
	sigaddset(&set, number);
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

int wakeup_fd(void)
{
	if (event_fd < 0) {
		catch_signal(SIGCHLD);
		event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	}
	return event_fd;
}

void wakeup_clear(void)
{
	eventfd_t count;
	eventfd_read(event_fd, &count);
}

void runner_catch_interrupts(void)
{
	struct sigaction hangup;
	catch_signal(SIGINT);
	catch_signal(SIGTERM);
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) /* nohup */
		catch_signal(SIGHUP);
}

bool runner_was_interrupted(void)
{
	return interrupted;
}
