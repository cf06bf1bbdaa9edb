#include "run/wakeup.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "run/runner.h"

static atomic_int event_fd = -1;
static atomic_bool interrupted;
static atomic_uint suspensions, continuations;

static void on_signal(int number)
{
	int saved = errno;
	if (number == SIGCONT)
		continuations++;
	else if (number != SIGCHLD)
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

static void on_suspend(int number);

static void catch_suspend(void)
{
	struct sigaction once = { .sa_handler = on_suspend,
				  .sa_flags = (int)(SA_RESTART | SA_RESETHAND | SA_NODEFER) };
	sigaction(SIGTSTP, &once, NULL);
}

/* Counts it, and stops as if there were no handler. */
static void on_suspend(int number)
{
	int saved = errno;
	suspensions++;
	raise(number);
	catch_suspend();
	errno = saved;
}

unsigned wakeup_suspensions(void)
{
	return suspensions;
}

unsigned wakeup_continuations(void)
{
	return continuations;
}

static bool is_ignored(int number)
{
	struct sigaction action;
	return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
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
	catch_signal(SIGINT);
	catch_signal(SIGTERM);
	catch_signal(SIGCONT);
	if (!is_ignored(SIGHUP)) /* nohup */
		catch_signal(SIGHUP);
	if (!is_ignored(SIGTSTP))
		catch_suspend();
}

bool runner_was_interrupted(void)
{
	return interrupted;
}
