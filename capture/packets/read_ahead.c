#include "capture/packets/read_ahead.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "capture/parse/bounds.h"

#define CHUNKS 4
#define CHUNK_BYTES MIB
#define ROOM_BYTES (256 * KIB) /* Before each chunk, for the packet that the last one cut. */

struct chunk {
	ssize_t got;
	int why; /* errno */
	uint8_t bytes[ROOM_BYTES + CHUNK_BYTES];
};

struct read_ahead {
	int fd;
	pthread_t thread;
	sem_t empty, full;
	size_t taken;
	struct buffer spill; /* For a rest that outgrows the room. */
	struct chunk chunks[CHUNKS];
};

static void *fill_chunks(void *argument)
{
	struct read_ahead *ahead = argument;
	for (size_t filled = 0;; filled++) {
		struct chunk *chunk = &ahead->chunks[filled % CHUNKS];
		TEMP_FAILURE_RETRY(sem_wait(&ahead->empty));
		ssize_t got =
			TEMP_FAILURE_RETRY(read(ahead->fd, chunk->bytes + ROOM_BYTES, CHUNK_BYTES));
		chunk->got = got;
		chunk->why = errno;
		sem_post(&ahead->full);
		if (got <= 0)
			return NULL;
	}
}

struct read_ahead *read_ahead_start(int fd)
{
	scoped_free struct read_ahead *ahead = xcalloc(1, sizeof *ahead);
	ahead->fd = fd;
	fcntl(fd, F_SETPIPE_SZ, (int)CHUNK_BYTES); /* A small pipe makes for many wake-ups. */
	sem_init(&ahead->empty, 0, CHUNKS - 1);	   /* The caller always holds one. */
	sem_init(&ahead->full, 0, 0);
	errno = pthread_create(&ahead->thread, NULL, fill_chunks, ahead);
	return errno ? NULL : take(ahead);
}

void read_ahead_stop(struct read_ahead **ahead)
{
	if (!*ahead)
		return;
	pthread_cancel((*ahead)->thread); /* It may be waiting on a pipe that stays open. */
	pthread_join((*ahead)->thread, NULL);
	buffer_free(&(*ahead)->spill);
	free(take(*ahead));
}

ssize_t read_ahead_extend(struct read_ahead *ahead, struct cursor *in)
{
	TEMP_FAILURE_RETRY(sem_wait(&ahead->full));
	struct chunk *chunk = &ahead->chunks[ahead->taken++ % CHUNKS];
	struct buffer *spill = &ahead->spill;
	uint8_t *fresh = chunk->bytes + ROOM_BYTES;
	if (chunk->got <= 0) {
		errno = chunk->why;
		return chunk->got;
	}
	if (in->left <= ROOM_BYTES) {
		in->at = in->left ? memcpy(fresh - in->left, in->at, in->left) : fresh;
		buffer_free(spill);
	} else {
		if (spill->length)
			buffer_drop_front(spill, spill->length - in->left);
		else
			buffer_add(spill, in->at, in->left);
		buffer_add(spill, fresh, (size_t)chunk->got);
		in->at = (const uint8_t *)spill->data;
	}
	in->left += (size_t)chunk->got;
	sem_post(&ahead->empty);
	return chunk->got;
}
