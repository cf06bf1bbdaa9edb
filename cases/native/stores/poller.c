#include "cases/native/stores/poller.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/files.h"

#define EVENTS_A_TURN 64
#define IDLE_CONNECTIONS 4096L /* libcurl's default closes them whenever few requests are left. */

static int on_socket(CURL *easy, curl_socket_t fd, int what, void *user, void *socket_user)
{
	const struct poller *poller = user;
	struct epoll_event event = { (what & CURL_POLL_IN ? EPOLLIN : 0) |
					     (what & CURL_POLL_OUT ? EPOLLOUT : 0),
				     { .fd = fd } };
	(void)easy;
	(void)socket_user;
	if (what == CURL_POLL_REMOVE)
		epoll_ctl(poller->epoll_fd, EPOLL_CTL_DEL, fd, NULL);
	else if (epoll_ctl(poller->epoll_fd, EPOLL_CTL_ADD, fd, &event) < 0)
		epoll_ctl(poller->epoll_fd, EPOLL_CTL_MOD, fd, &event);
	return 0;
}

static int on_timer(CURLM *multi, long wait_ms, void *user)
{
	struct poller *poller = user;
	(void)multi;
	poller->timer_at_ns = wait_ms < 0 ? 0 : clock_now_ns() + wait_ms * NS_PER_MS;
	return 0;
}

bool poller_open(struct poller *poller)
{
	*poller = (struct poller){ curl_multi_init(), epoll_create1(EPOLL_CLOEXEC),
				   eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) };
	struct epoll_event wake = { EPOLLIN, { .fd = poller->wake_fd } };
	if (!poller->multi || epoll_ctl(poller->epoll_fd, EPOLL_CTL_ADD, wake.data.fd, &wake) < 0) {
		poller_close(poller);
		return false;
	}
	curl_multi_setopt(poller->multi, CURLMOPT_MAXCONNECTS, IDLE_CONNECTIONS);
	curl_multi_setopt(poller->multi, CURLMOPT_SOCKETFUNCTION, on_socket);
	curl_multi_setopt(poller->multi, CURLMOPT_SOCKETDATA, poller);
	curl_multi_setopt(poller->multi, CURLMOPT_TIMERFUNCTION, on_timer);
	curl_multi_setopt(poller->multi, CURLMOPT_TIMERDATA, poller);
	return true;
}

void poller_close(struct poller *poller)
{
	curl_multi_cleanup(take(poller->multi));
	close_descriptor(&poller->epoll_fd);
	close_descriptor(&poller->wake_fd);
}

static int action_for(uint32_t events)
{
	return (events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
	       (events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
	       (events & EPOLLERR ? CURL_CSELECT_ERR : 0);
}

void poller_turn(struct poller *poller, int64_t most_ns)
{
	struct epoll_event events[EVENTS_A_TURN];
	eventfd_t wakes;
	int running;
	if (poller->timer_at_ns)
		most_ns = MIN(most_ns, MAX(poller->timer_at_ns - clock_now_ns(), 0));
	int count = epoll_wait(poller->epoll_fd, events, EVENTS_A_TURN,
			       (int)howmany(most_ns, NS_PER_MS));
	for (int i = 0; i < count; i++)
		if (events[i].data.fd == poller->wake_fd)
			eventfd_read(poller->wake_fd, &wakes);
		else
			curl_multi_socket_action(poller->multi, events[i].data.fd,
						 action_for(events[i].events), &running);
	if (poller->timer_at_ns && poller->timer_at_ns <= clock_now_ns()) {
		long wait_ms = -1;
		curl_multi_socket_action(poller->multi, CURL_SOCKET_TIMEOUT, 0, &running);
		/* Some versions do not call back for a timer that is still the one they announced.
		 */
		curl_multi_timeout(poller->multi, &wait_ms);
		on_timer(poller->multi, wait_ms, poller);
	}
}

void poller_wake(struct poller *poller)
{
	eventfd_write(poller->wake_fd, 1);
}
