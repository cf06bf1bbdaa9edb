#include "base/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/quiet_thread.h"
#include "base/units.h"

#define PATIENCE_NS NS_PER_S

static struct {
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct buffer waiting;
	size_t left_out_bytes;
	bool is_open, has_writer, is_writing;
} queue = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER };

static void discard_stderr(void)
{
	scoped_fd int null = open("/dev/null", O_WRONLY | O_CLOEXEC);
	dup2(null, STDERR_FILENO);
}

static void write_out(const char *bytes, size_t length)
{
	while (length) {
		ssize_t written = write(STDERR_FILENO, bytes, length);
		if (written < 0 && errno == EAGAIN) { /* Another user of it made it non-blocking. */
			poll(&(struct pollfd){ STDERR_FILENO, POLLOUT, 0 }, 1, -1);
		} else if (written < 0) {
			if (errno ==
			    EPIPE) /* Or what is printed after the queue would get SIGPIPE. */
				discard_stderr();
			return;
		} else {
			bytes += written;
			length -= (size_t)written;
		}
	}
}

static void *keep_writing(void *unused)
{
	(void)unused;
	pthread_mutex_lock(&queue.lock);
	for (;;) {
		while (!queue.waiting.length)
			pthread_cond_wait(&queue.changed, &queue.lock);
		if (queue.left_out_bytes)
			buffer_printf(
				&queue.waiting,
				"netbench: left out %s of output, because stderr was read too slowly\n",
				format_bytes((double)queue.left_out_bytes).text);
		struct buffer taken = queue.waiting;
		queue.waiting = (struct buffer){ 0 };
		queue.left_out_bytes = 0;
		queue.is_writing = true;
		pthread_mutex_unlock(&queue.lock);
		write_out(taken.data, taken.length);
		buffer_free(&taken);
		pthread_mutex_lock(&queue.lock);
		queue.is_writing = false;
		pthread_cond_broadcast(&queue.changed);
	}
	return NULL;
}

void messages_write(const char *text)
{
	if (!queue.is_open) {
		fputs(text, stderr);
		return;
	}
	pthread_mutex_lock(&queue.lock);
	if (queue.waiting.length < MESSAGES_QUEUE_BYTES)
		buffer_add_text(&queue.waiting, text);
	else
		queue.left_out_bytes += strlen(text);
	pthread_cond_broadcast(&queue.changed);
	pthread_mutex_unlock(&queue.lock);
}

void messages_printf(const char *format, ...)
{
	scoped_free char *text = NULL;
	va_list args;
	va_start(args, format);
	if (vasprintf(&text, format, args) >= 0)
		messages_write(text);
	va_end(args);
}

void messages_start_queue(void)
{
	pthread_t writer;
	if (!queue.has_writer && quiet_thread_start(&writer, keep_writing, NULL)) {
		pthread_detach(writer);
		queue.has_writer = true;
	}
	queue.is_open = queue.has_writer;
}

void messages_end_queue(bool (*give_up)(void))
{
	bool gave_up = false;
	pthread_mutex_lock(&queue.lock);
	while (!gave_up && (queue.waiting.length || queue.is_writing)) {
		struct timespec until = timespec_from_ns(clock_now_ns() + PATIENCE_NS);
		gave_up = pthread_cond_clockwait(&queue.changed, &queue.lock, CLOCK_MONOTONIC,
						 &until) == ETIMEDOUT &&
			  give_up();
	}
	pthread_mutex_unlock(&queue.lock);
	if (gave_up)
		discard_stderr();
	queue.is_open = false;
}
