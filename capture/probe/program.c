#include "capture/probe/program.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/files.h"

#define MOST_SEGMENTS 64
#define MOST_INTERPRETERS 4 /* As deep as the kernel follows them. */

static bool has_go_note(int fd, const ElfW(Phdr) * segment)
{
	static const struct {
		uint32_t type;
		char name[4];
	} build_id = { 4, "Go" };
	char notes[1024];
	ssize_t got =
		pread(fd, notes, MIN(sizeof notes, segment->p_filesz), (off_t)segment->p_offset);
	return got > 0 && memmem(notes, (size_t)got, &build_id, sizeof build_id);
}

static enum program_kind kind_of_elf(int fd, const ElfW(Ehdr) * header)
{
	ElfW(Phdr) segments[MOST_SEGMENTS];
	size_t count = MIN(header->e_phnum, MOST_SEGMENTS), bytes = count * sizeof *segments;
	if (header->e_phentsize != sizeof *segments ||
	    pread(fd, segments, bytes, (off_t)header->e_phoff) != (ssize_t)bytes)
		return PROGRAM_ORDINARY;
	bool has_loader = false;
	for (size_t i = 0; i < count; i++) {
		if (segments[i].p_type == PT_NOTE && has_go_note(fd, &segments[i]))
			return PROGRAM_GO;
		has_loader |= segments[i].p_type == PT_INTERP;
	}
	return has_loader ? PROGRAM_ORDINARY : PROGRAM_STATIC;
}

static bool gains_privilege(const char *path, const struct stat *info)
{
	return (info->st_mode & S_ISUID && info->st_uid != getuid()) ||
	       (info->st_mode & S_ISGID && info->st_gid != getgid()) ||
	       (getuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

enum program_kind program_kind_of(const char *path)
{
	union {
		ElfW(Ehdr) elf;
		char text[257];
	} start;
	for (int depth = 0; depth <= MOST_INTERPRETERS; depth++) {
		struct stat info;
		if (stat(path, &info) < 0 || !S_ISREG(info.st_mode))
			break;
		if (gains_privilege(path, &info))
			return PROGRAM_PRIVILEGED;
		scoped_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		memset(&start, 0, sizeof start);
		if (fd < 0 || read(fd, start.text, sizeof start.text - 1) < 0)
			break;
		if (!memcmp(start.text, ELFMAG, SELFMAG))
			return kind_of_elf(fd, &start.elf);
		if (memcmp(start.text, "#!", 2) != 0)
			break;
		char *interpreter = start.text + 2 + strspn(start.text + 2, " \t");
		interpreter[strcspn(interpreter, " \t\n")] = '\0';
		path = interpreter;
	}
	return PROGRAM_ORDINARY;
}
