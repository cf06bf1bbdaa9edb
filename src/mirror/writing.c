#include "mirror/writing.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/files.h"

static struct entry *start_entry(struct mirror *mirror, const struct addition *addition, int *fd)
{
	scoped_buffer struct buffer text = { 0 };
	entry_format_head(&text, addition->head, addition->url);
	if (text.length > ENTRY_HEAD_MOST_BYTES) {
		errno = EMSGSIZE;
		return NULL;
	}
	close_descriptor(fd);
	mirror_remove(mirror, &addition->key);
	*fd = openat(mirror->folder_fd, addition->key.text, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
		     0600);
	entry_free(&mirror->latest);
	if (*fd < 0 || write_all(*fd, text.data, text.length) < 0)
		return NULL;
	errno = EINVAL;
	return entry_load(&mirror->latest, *fd) ? &mirror->latest : NULL;
}

static int write_record(int fd, const struct addition *addition, struct extent part)
{
	scoped_buffer struct buffer line = { 0 };
	entry_format_record(&line, addition->kind, part.offset, part.length);
	if (write_all(fd, line.data, line.length) < 0)
		return -1;
	if (addition->kind != RECORD_BYTES)
		return 0;
	return write_all(fd, addition->bytes + (part.offset - addition->offset),
			 (size_t)part.length);
}

static int append(const struct entry *entry, int fd, const struct addition *addition)
{
	/* A writer that was killed, or found the disk full, may have left half a record. */
	if (ftruncate(fd, entry->sound_bytes) < 0 || lseek(fd, 0, SEEK_END) < 0)
		return -1;
	if (addition->kind != RECORD_BYTES)
		return write_record(fd, addition,
				    (struct extent){ addition->offset, addition->length });
	for (int64_t at = addition->offset, end = at + addition->length; at < end;) {
		struct extent part = entry_locate(entry, at, end);
		if (part.file_offset < 0 && write_record(fd, addition, part) < 0)
			return -1;
		at += part.length;
	}
	return 0;
}

static int add_locked(struct mirror *mirror, const struct addition *addition, bool *was_other)
{
	scoped_fd int fd = -1;
	const struct entry *entry = mirror_find(mirror, &addition->key, O_RDWR, &fd);
	*was_other = entry && !head_same_version(&entry->head, addition->head);
	if (!entry || *was_other || addition->replaces)
		entry = start_entry(mirror, addition, &fd);
	return entry ? append(entry, fd, addition) : -1;
}

int mirror_add(struct mirror *mirror, const struct addition *addition, bool *was_other)
{
	*was_other = false;
	if (TEMP_FAILURE_RETRY(flock(mirror->format_fd, LOCK_EX)) < 0)
		return -1;
	int result = add_locked(mirror, addition, was_other), cause = errno;
	flock(mirror->format_fd, LOCK_UN);
	errno = cause;
	return result;
}

bool mirror_remove(struct mirror *mirror, const struct mirror_key *key)
{
	return unlinkat(mirror->folder_fd, key->text, 0) == 0;
}
