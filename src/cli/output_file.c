/*
 * The output goes to a draft beside the file, and the draft is then renamed. Where that cannot be
 * done, as for a device or in a folder that we may not write to, the draft is in $TMPDIR and is
 * then copied.
 */
#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/text.h"

struct draft {
	char *path;
	int fd;
};

static void draft_remove(struct draft *draft)
{
	if (draft->fd >= 0 && draft->path)
		unlink(draft->path);
	close_descriptor(&draft->fd);
	free(take(draft->path));
}

static bool draft_open(struct draft *draft, const char *folder)
{
	free(draft->path);
	draft->path = xasprintf("%s/.netbench-draft-XXXXXX", folder);
	draft->fd = mkostemp(draft->path, O_CLOEXEC);
	return draft->fd >= 0;
}

static mode_t mode_of_new_file(void)
{
	mode_t mask = umask(0);
	umask(mask);
	return 0666 & ~mask;
}

/* False if renaming would not do, since the target is special, shared or somebody else's. */
static bool draft_open_beside(struct draft *draft, const char *target)
{
	struct stat info;
	scoped_free char *copy = xstrdup(target);
	bool exists = lstat(target, &info) == 0;
	if (exists && (!S_ISREG(info.st_mode) || info.st_nlink > 1 || info.st_uid != geteuid() ||
		       access(target, W_OK) < 0))
		return false;
	if (!draft_open(draft, dirname(copy)))
		return false;
	fchmod(draft->fd, exists ? info.st_mode & 0777 : mode_of_new_file());
	return true;
}

static int print_into(const struct draft *draft, print_fn *print, void *user, struct error *err)
{
	scoped_fd int original = dup(STDOUT_FILENO);
	if (original < 0 || fflush(stdout) != 0 || dup2(draft->fd, STDOUT_FILENO) < 0)
		return error_system(err, "%m");
	int outcome = print(user, err);
	bool written = fflush(stdout) == 0 && !ferror(stdout) && fsync(draft->fd) == 0;
	if (!written && outcome == 0)
		outcome = error_system(err, "cannot write %s: %m", draft->path);
	clearerr(stdout);
	dup2(original, STDOUT_FILENO);
	return outcome;
}

static int copy_over(const struct draft *draft, const char *path, struct error *err)
{
	char block[1 << 16];
	scoped_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (fd < 0)
		return error_input(err, "cannot create %s: %m", path);
	ssize_t got;
	for (off_t at = 0; (got = pread(draft->fd, block, sizeof block, at)) > 0; at += got)
		if (write_all(fd, block, (size_t)got) < 0)
			break;
	return got ? error_system(err, "cannot write %s: %m", path) : 0;
}

/* The user has never heard of the draft. */
static int blame_target(const struct draft *draft, const char *path, bool beside, struct error *err)
{
	if (!strstr(err->message, draft->path))
		return -1;
	scoped_free char *place =
		beside ? xstrdup(path) : xasprintf("a temporary file in %s", temporary_folder());
	scoped_free char *message = text_replace(err->message, draft->path, place);
	return error_system(err, "%s; %s, and try again", message,
			    beside ? "the file is unchanged; free some space"
				   : "set TMPDIR to another place");
}

int output_file_write(const char *path, const struct db *db, print_fn *print, void *user,
		      struct error *err)
{
	if (text_equal(path, "-"))
		return print(user, err);
	if (db_is_results_file(db, path))
		return error_input(err, "%s is the results database; give -o another file", path);
	__attribute__((cleanup(draft_remove))) struct draft draft = { .fd = -1 };
	/* Behind /dev/stdout there may be a regular file, which the shell holds open. */
	scoped_free char *real = text_starts_with(path, "/dev/") ? NULL : realpath(path, NULL);
	const char *target = real ? real : path;
	bool beside = draft_open_beside(&draft, target);
	if (!beside && (errno == ENOSPC || errno == EDQUOT))
		return error_system(err, "cannot write %s: %m; the file is unchanged", path);
	if (!beside && !draft_open(&draft, temporary_folder()))
		return error_system(
			err, "cannot make a temporary file in %s: %m; set TMPDIR to another place",
			temporary_folder());
	if (print_into(&draft, print, user, err) < 0)
		return blame_target(&draft, path, beside, err);
	if (!beside || rename(draft.path, target) < 0) /* A file mounted by itself cannot be. */
		return copy_over(&draft, path, err);
	free(take(draft.path));
	return 0;
}
