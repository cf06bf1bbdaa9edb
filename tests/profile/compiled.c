/* A compiled program for the profile to look at. It fails if being looked at disturbs it. */
#include <arpa/inet.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))
#define WAIT_MS 400
#define REQUESTS 5

OWN_FRAME static void *wait_for_work(void *unused)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
	pthread_mutex_lock(&lock);
	while (pthread_cond_wait(&work, &lock) == 0)
		continue;
	return unused;
}

OWN_FRAME static void crunch(void)
{
	while (clock() < CLOCKS_PER_SEC * WAIT_MS / 1000)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

OWN_FRAME static void wait_for_events(void)
{
	struct epoll_event event;
	if (epoll_wait(epoll_create1(0), &event, 1, WAIT_MS) != 0)
		err(1, "epoll_wait");
}

static void write_to_slow_reader(void)
{
	static char bytes[1 << 20];
	int ends[2];
	if (pipe(ends) < 0)
		err(1, "pipe");
	if (fork() == 0) {
		close(ends[1]);
		usleep(100000);
		while (read(ends[0], bytes, sizeof bytes) > 0)
			continue;
		_exit(0);
	}
	if (write(ends[1], bytes, sizeof bytes) != sizeof bytes)
		errx(1, "a write was cut short");
	close(ends[1]);
	wait(NULL);
}

OWN_FRAME static void fetch(uint16_t port)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	char answer[4096];
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
	    dprintf(fd, "GET /object HTTP/1.1\r\nHost: origin\r\nConnection: close\r\n\r\n") < 0)
		err(1, "cannot send a request");
	while (read(fd, answer, sizeof answer) > 0)
		continue;
	close(fd);
}

int main(int argc, char **argv)
{
	pthread_t idler;
	pthread_create(&idler, NULL, wait_for_work, NULL);
	crunch();
	wait_for_events();
	if (argc < 2)
		return 0;
	for (int i = 0; i < REQUESTS; i++)
		fetch((uint16_t)strtol(argv[1], NULL, 10));
	write_to_slow_reader();
	return 0;
}
