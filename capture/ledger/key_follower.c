#include "capture/ledger/key_follower.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

#define STEP_BYTES 16384 /* No key's line comes near this. */

static int open_log(const struct key_follower *follower)
{
	return open(follower->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static size_t read_tail(int fd, off_t end, char tail[KEY_FOLLOWER_TAIL_BYTES])
{
	off_t length = end < KEY_FOLLOWER_TAIL_BYTES ? end : KEY_FOLLOWER_TAIL_BYTES;
	ssize_t got = length > 0 ? pread(fd, tail, (size_t)length, end - length) : 0;
	return got < 0 ? 0 : (size_t)got;
}

static void move_to(struct key_follower *follower, int fd, off_t offset)
{
	follower->offset = offset < 0 ? 0 : offset;
	follower->tail_bytes = read_tail(fd, follower->offset, follower->tail);
}

void key_follower_read(struct key_follower *follower, key_lines_fn *on_lines, void *user)
{
	char text[STEP_BYTES];
	scoped_fd int fd = open_log(follower);
	if (fd < 0)
		return;
	if (read_tail(fd, follower->offset, text) != follower->tail_bytes ||
	    memcmp(text, follower->tail, follower->tail_bytes) != 0)
		move_to(follower, fd, 0);

	for (off_t end = lseek(fd, 0, SEEK_END); follower->offset < end;) {
		ssize_t got = pread(fd, text, sizeof text, follower->offset);
		const char *last = got > 0 ? memrchr(text, '\n', (size_t)got) : NULL;
		if (!last && got < (ssize_t)sizeof text)
			return; /* The line is still being written. */
		ssize_t length = last ? last + 1 - text : got;
		move_to(follower, fd, follower->offset + length);
		if (last)
			on_lines(user, text, (size_t)length);
	}
}

void key_follower_skip(struct key_follower *follower)
{
	scoped_fd int fd = open_log(follower);
	move_to(follower, fd, fd < 0 ? 0 : lseek(fd, 0, SEEK_END));
}

int keylogs_open(struct keylogs *keylogs, const struct strlist *paths, struct error *err)
{
	strlist_add_all(&keylogs->paths, paths);
	array_each(path, &keylogs->paths) {
		struct stat info;
		if (access(*path, R_OK) < 0 && errno != ENOENT)
			return error_input(err, "cannot read the key log %s: %m", *path);
		if (stat(*path, &info) == 0 && !S_ISREG(info.st_mode))
			return error_input(err, "the key log %s is not a regular file", *path);
		array_push(&keylogs->followers)->path = *path;
	}
	return 0;
}

void keylogs_read(struct keylogs *keylogs, key_lines_fn *on_lines, void *user)
{
	array_each(follower, &keylogs->followers)
		key_follower_read(follower, on_lines, user);
}

void keylogs_skip(struct keylogs *keylogs)
{
	array_each(follower, &keylogs->followers)
		key_follower_skip(follower);
}

void keylogs_free(struct keylogs *keylogs)
{
	array_free(&keylogs->followers);
	strlist_free(&keylogs->paths);
}
