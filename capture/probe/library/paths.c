/* Opening files, looking for them in vain, and mapping them. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

#include "capture/probe/library/descriptors.h"
#include "capture/probe/library/steer.h"

static int64_t start_time_ns(void)
{
	return subjects() ? now_ns() : 0;
}

/* Returns `fd`. Others than files are looked at too, to replace what their number last meant. */
static int opened(int fd, int folder, const char *path, int flags, int64_t start_ns)
{
	if (!start_ns)
		return fd;
	struct record record = { .kind = PROBE_OPENED, .start_ns = start_ns, .end_ns = now_ns() };
	if (fd < 0) {
		record.error = errno;
		if (subjects() & PROBE_FILES && !(flags & (O_DIRECTORY | O_PATH)) &&
		    errno != EINTR && is_readable(path) && *path)
			record_path(record, folder, path);
		return fd;
	}
	struct descriptor spare, *file = descriptor_learn(fd, &spare);
	record.object = file->object;
	if (file->kind != DESCRIPTOR_FILE || flags & O_PATH)
		return fd;
	if ((flags & O_TMPFILE) == O_TMPFILE)
		record_path(record, fd, "");
	else
		record_path(record, folder, path);
	return fd;
}

#define WRAP_OPEN(name, at, parameters, arguments)                                                 \
	WRAPPER(int, name, LIST parameters, int flags, ...)                                        \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, flags);                                                             \
		bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;                \
		mode_t mode = creates ? va_arg(rest, mode_t) : 0;                                  \
		va_end(rest);                                                                      \
		int64_t start_ns = start_time_ns();                                                \
		return opened(NEXT(name)(LIST arguments, flags, mode), at, path, flags, start_ns); \
	}
WRAP_OPEN(open, AT_FDCWD, (const char *path), (path))
WRAP_OPEN(open64, AT_FDCWD, (const char *path), (path))
WRAP_OPEN(openat, folder, (int folder, const char *path), (folder, path))
WRAP_OPEN(openat64, folder, (int folder, const char *path), (folder, path))

#define WRAP_FIXED_OPEN(name, at, how, parameters, arguments)                 \
	WRAPPER(int, name, LIST parameters)                                   \
	{                                                                     \
		int64_t start_ns = start_time_ns();                           \
		return opened(NEXT(name) arguments, at, path, how, start_ns); \
	}
WRAP_FIXED_OPEN(__open_2, AT_FDCWD, flags, (const char *path, int flags), (path, flags))
WRAP_FIXED_OPEN(__open64_2, AT_FDCWD, flags, (const char *path, int flags), (path, flags))
WRAP_FIXED_OPEN(__openat_2, at, flags, (int at, const char *path, int flags), (at, path, flags))
WRAP_FIXED_OPEN(__openat64_2, at, flags, (int at, const char *path, int flags), (at, path, flags))
WRAP_FIXED_OPEN(creat, AT_FDCWD, 0, (const char *path, mode_t mode), (path, mode))
WRAP_FIXED_OPEN(creat64, AT_FDCWD, 0, (const char *path, mode_t mode), (path, mode))

#define WRAP_FOPEN(name, more, arguments)                                                  \
	WRAPPER(FILE *, name, const char *path, const char *mode LIST more)                \
	{                                                                                  \
		int64_t start_ns = start_time_ns();                                        \
		FILE *stream = NEXT(name)(steer_bundle(path, mode), mode LIST arguments);  \
		if (path)                                                                  \
			opened(stream ? fileno(stream) : -1, AT_FDCWD, path, 0, start_ns); \
		return stream;                                                             \
	}
WRAP_FOPEN(fopen, (), ())
WRAP_FOPEN(fopen64, (), ())
WRAP_FOPEN(freopen, (, FILE *old), (, old))
WRAP_FOPEN(freopen64, (, FILE *old), (, old))

/* Returns `result`. Many readers ask whether a file exists, and so never fail to open one. */
static int looked_for(int result, int folder, const char *path, int64_t start_ns)
{
	if (result < 0 && errno == ENOENT && start_ns && subjects() & PROBE_FILES && path && *path)
		record_path((struct record){ .kind = PROBE_MISSING, .start_ns = start_ns }, folder,
			    path);
	return result;
}

#define WRAP_LOOK(name, at, parameters, arguments)                           \
	WRAPPER(int, name, LIST parameters)                                  \
	{                                                                    \
		int64_t start_ns = start_time_ns();                          \
		return looked_for(NEXT(name) arguments, at, path, start_ns); \
	}
WRAP_LOOK(__xstat, AT_FDCWD, (int version, const char *path, void *out), (version, path, out))
WRAP_LOOK(__xstat64, AT_FDCWD, (int version, const char *path, void *out), (version, path, out))
WRAP_LOOK(__fxstatat, at, (int version, int at, const char *path, void *out, int flags),
	  (version, at, path, out, flags))
WRAP_LOOK(__fxstatat64, at, (int version, int at, const char *path, void *out, int flags),
	  (version, at, path, out, flags))
WRAP_LOOK(statx, at, (int at, const char *path, int flags, unsigned mask, void *out),
	  (at, path, flags, mask, out))
WRAP_LOOK(access, AT_FDCWD, (const char *path, int mode), (path, mode))

/* Before glibc 2.33 there are no such functions, yet a program that looks for them finds ours. */
#define WRAP_STAT(name, at, how, parameters, arguments)                                         \
	WRAPPER(int, name, LIST parameters)                                                     \
	{                                                                                       \
		int64_t start_ns = start_time_ns();                                             \
		long result = NEXT(name) ? NEXT(name) arguments                                 \
					 : libc_result(kernel(newfstatat, at, path, out, how)); \
		return looked_for((int)result, at, path, start_ns);                             \
	}
WRAP_STAT(stat, AT_FDCWD, 0, (const char *path, void *out), (path, out))
WRAP_STAT(stat64, AT_FDCWD, 0, (const char *path, void *out), (path, out))
WRAP_STAT(fstatat, at, flags, (int at, const char *path, void *out, int flags),
	  (at, path, out, flags))
WRAP_STAT(fstatat64, at, flags, (int at, const char *path, void *out, int flags),
	  (at, path, out, flags))

static void *mapped(void *address, int flags, int fd)
{
	if (address == MAP_FAILED || flags & MAP_ANONYMOUS || !(subjects() & PROBE_FILES))
		return address;
	struct descriptor spare, *file = descriptor_find(fd, now_ns(), &spare);
	if (file->kind == DESCRIPTOR_FILE)
		record_event((struct record){ .kind = PROBE_MAPPED, .object = file->object }, NULL,
			     0);
	return address;
}

/* An allocator may call this while it starts, and looking up the real one may call the allocator.
 */
#define WRAP_MMAP(name)                                                                      \
	WRAPPER(void *, name, void *hint, size_t length, int protection, int flags, int fd,  \
		off64_t offset)                                                              \
	{                                                                                    \
		void *address =                                                              \
			next_##name.address                                                  \
				? NEXT(name)(hint, length, protection, flags, fd, offset)    \
				: (void *)libc_result(kernel(mmap, hint, length, protection, \
							     flags, fd, offset));            \
		return mapped(address, flags, fd);                                           \
	}
WRAP_MMAP(mmap)
WRAP_MMAP(mmap64)
