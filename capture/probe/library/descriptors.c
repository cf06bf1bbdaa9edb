#include "capture/probe/library/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "capture/probe/library/sockets.h"

#define TABLE_LENGTH 65536
#define TRUSTED_NS 10000000

static struct descriptor table[TABLE_LENGTH];
static _Atomic int limit;

/* Returns the file's type, or 0. It asks for nothing that a network file system must fetch. */
static unsigned identify(int fd, uint64_t *object)
{
	struct statx brief = { 0 };
	struct stat full = { 0 };
	if (kernel(statx, fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO,
		   &brief) == 0) {
		full.st_dev = makedev(brief.stx_dev_major, brief.stx_dev_minor);
		full.st_ino = brief.stx_ino;
		full.st_mode = brief.stx_mode;
	} else if (kernel(fstat, fd, &full) < 0) { /* Old containers refuse statx. */
		return 0;
	}
	*object = full.st_dev * UINT64_C(0x9e3779b97f4a7c15) + full.st_ino;
	return full.st_mode & S_IFMT;
}

static enum descriptor_kind classify(int fd, unsigned type)
{
	if ((S_ISREG(type) || S_ISBLK(type)) && subjects() & PROBE_FILES)
		return DESCRIPTOR_FILE;
	return S_ISSOCK(type) && subjects() ? socket_kind(fd) : DESCRIPTOR_OTHER;
}

static struct descriptor *entry_of(int fd)
{
	return fd >= 0 && fd < TABLE_LENGTH ? &table[fd] : NULL;
}

/* The kind comes last, so that other threads see a whole entry or none. */
static void fill(struct descriptor *entry, enum descriptor_kind kind, uint64_t object)
{
	*entry = (struct descriptor){ .object = object,
				      .checked_ns = now_ns(),
				      .children = children };
	entry->kind = kind;
}

static void raise_limit(int fd)
{
	for (int old = limit; old <= fd && !atomic_compare_exchange_weak(&limit, &old, fd + 1);)
		;
}

/* What a program prints is not data, wherever it is redirected to. But dd's `of=` becomes its 1. */
static bool is_output(int fd)
{
	return fd == STDERR_FILENO ||
	       (fd == STDOUT_FILENO && strcmp(program_invocation_short_name, "dd") != 0);
}

static struct descriptor *look_up(int fd, struct descriptor *spare, bool is_expected)
{
	uint64_t object = 0;
	unsigned type = fd < 0 ? 0 : identify(fd, &object);
	struct descriptor *entry = entry_of(fd);
	if (entry && entry->kind && entry->object == object) {
		entry->checked_ns = now_ns();
		return entry;
	}
	/* A folder is not kept, since closedir would not make us forget it. */
	if (!entry || !object || S_ISDIR(type) || is_guest())
		entry = spare;
	else
		raise_limit(fd);

	enum descriptor_kind kind = classify(fd, type);
	if (!is_expected && kind == DESCRIPTOR_FILE) {
		if (is_output(fd))
			kind = DESCRIPTOR_OTHER;
		else
			record_path((struct record){ .kind = PROBE_NAMED, .object = object }, fd,
				    "");
	}
	fill(entry, kind, object);
	if (!is_expected && kind == DESCRIPTOR_TCP)
		socket_adopt(fd, entry);
	return entry;
}

struct descriptor *descriptor_find(int fd, int64_t time_ns, struct descriptor *spare)
{
	struct descriptor *entry = entry_of(fd);
	if (entry && entry->kind && time_ns - entry->checked_ns < TRUSTED_NS && !is_known_guest())
		return entry;
	return look_up(fd, spare, false);
}

struct descriptor *descriptor_learn(int fd, struct descriptor *spare)
{
	return look_up(fd, spare, true);
}

int descriptor_limit(void)
{
	return limit;
}

enum descriptor_kind descriptor_known_kind(int fd)
{
	return entry_of(fd) ? table[fd].kind : DESCRIPTOR_UNKNOWN;
}

void descriptors_closing(unsigned first, unsigned last)
{
	for (unsigned fd = first; fd <= last && fd < (unsigned)limit; fd++) {
		struct descriptor *entry = &table[fd];
		uint64_t object = 0;
		if (!entry->kind)
			continue;
		/* A file that a guest forgets is simply looked up again, which is not worth a call.
		 */
		if (entry->kind == DESCRIPTOR_FILE ? is_known_guest() : is_guest())
			return;
		if (entry->kind == DESCRIPTOR_TCP && subjects() && identify((int)fd, &object) &&
		    object == entry->object)
			socket_closing((int)fd, entry);
		entry->kind = DESCRIPTOR_UNKNOWN;
	}
}

/* Accepts a copy of -1. */
static void descriptor_copied(int fd, int copy)
{
	struct descriptor *from = entry_of(fd), *to = entry_of(copy);
	if (copy < 0 || copy == fd || !subjects() || is_guest())
		return;
	if (is_output(fd))
		descriptor_find(fd, now_ns(), &(struct descriptor){ 0 });
	if (from && from->kind)
		from->copied = true;
	if (!to)
		return;
	raise_limit(copy);
	if (from && from->kind)
		*to = *from;
	else
		to->kind = DESCRIPTOR_UNKNOWN;
	if (to->kind == DESCRIPTOR_FILE && is_output(copy))
		to->kind = DESCRIPTOR_OTHER;
}

WRAPPER(int, close, int fd)
{
	descriptors_closing((unsigned)fd, (unsigned)fd);
	return NEXT(close)(fd);
}

WRAPPER(int, close_range, unsigned first, unsigned last, int flags)
{
	if (!flags) /* Else they stay open, at least for other threads. */
		descriptors_closing(first, last);
	if (NEXT(close_range))
		return NEXT(close_range)(first, last, flags);
	errno = ENOSYS;
	return -1;
}

WRAPPER(void, closefrom, int first)
{
	descriptors_closing(first < 0 ? 0 : (unsigned)first, UINT_MAX);
	/* Before glibc 2.34 it is libbsd's, which may have been loaded since we started. */
	void (*real)(int) =
		(void *)NEXT(closefrom)
			?: next_find_for("closefrom", NULL, __builtin_return_address(0));
	if (real)
		real(first);
	else
		for (long fd = sysconf(_SC_OPEN_MAX) - 1; fd >= first; fd--)
			kernel(close, fd);
}

WRAPPER(int, dup, int fd)
{
	int copy = NEXT(dup)(fd);
	descriptor_copied(fd, copy);
	return copy;
}

WRAPPER(int, dup2, int fd, int wanted)
{
	int copy = NEXT(dup2)(fd, wanted);
	descriptor_copied(fd, copy);
	return copy;
}

WRAPPER(int, dup3, int fd, int wanted, int flags)
{
	int copy = NEXT(dup3)(fd, wanted, flags);
	descriptor_copied(fd, copy);
	return copy;
}

#define WRAP_FCNTL(name)                                              \
	WRAPPER(int, name, int fd, int command, ...)                  \
	{                                                             \
		va_list rest;                                         \
		va_start(rest, command);                              \
		void *argument = va_arg(rest, void *);                \
		va_end(rest);                                         \
		int result = NEXT(name)(fd, command, argument);       \
		if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) \
			descriptor_copied(fd, result);                \
		return result;                                        \
	}
WRAP_FCNTL(fcntl)
WRAP_FCNTL(fcntl64)
