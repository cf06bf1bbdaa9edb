#include "import/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#define COPY_STEP_BYTES (1 << 30)
#define PATIENCE_S 30
#define SETTLE_MS 12 /* Longer than a tick of the clock that stamps files. */

/* Copied while none of them changes, these are what a crash would leave, which SQLite recovers. */
static const char *const suffixes[] = { "", "-wal", "-journal" };

/* Text that changes when any of the files does. */
static char *describe_files(const char *path, bool *just_changed)
{
	struct buffer text = { 0 };
	for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
		scoped_free char *name = xasprintf("%s%s", path, suffixes[i]);
		struct stat info = { 0 };
		stat(name, &info);
		buffer_printf(&text, "%lld %lld.%ld ", (long long)info.st_size,
			      (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec);
		double age_s = seconds_from_ns(clock_date_ns() - info.st_mtim.tv_nsec) -
			       (double)info.st_mtim.tv_sec;
		*just_changed |= age_s >= 0 && age_s < SETTLE_MS / 1e3;
	}
	return buffer_take(&text);
}

static int copy_file(const char *from, const char *to, bool optional, struct error *err)
{
	unlink(to);
	scoped_fd int in = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (in < 0)
		return optional && errno == ENOENT ? 0
						   : error_input(err, "cannot read %s: %m", from);
	scoped_fd int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ssize_t sent = out < 0 ? -1 : 1;
	while (sent > 0)
		sent = sendfile(out, in, NULL, COPY_STEP_BYTES);
	if (sent < 0)
		return error_system(
			err,
			"cannot make a working copy of %s: %m; set TMPDIR to a folder with free space",
			from);
	return 0;
}

/* 1 if the files held still while they were copied, 0 if not, or -1. */
static int copy_once(const char *path, const char *copy_path, struct error *err)
{
	bool just_changed = false;
	scoped_free char *before = describe_files(path, &just_changed);
	if (just_changed) /* The next write might bear the same stamp. */
		return 0;
	for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
		scoped_free char *from = xasprintf("%s%s", path, suffixes[i]);
		scoped_free char *to = xasprintf("%s%s", copy_path, suffixes[i]);
		if (copy_file(from, to, i > 0, err) < 0)
			return -1;
	}
	scoped_free char *after = describe_files(path, &just_changed);
	return text_equal(before, after);
}

static int copy_at_rest(const struct snapshot *snapshot, struct error *err)
{
	/* SQLite keeps its log beside the file that a link leads to. */
	scoped_free char *path = realpath(snapshot->original, NULL);
	if (!path)
		return error_input(err, "cannot read %s: %m", snapshot->original);
	int64_t deadline_ns = clock_now_ns() + PATIENCE_S * NS_PER_S;
	int copied;
	while ((copied = copy_once(path, snapshot->path, err)) == 0) {
		if (clock_now_ns() > deadline_ns)
			return error_system(err, "%s keeps changing; import it when its batch ends",
					    snapshot->original);
		clock_sleep_until(clock_now_ns() + SETTLE_MS * NS_PER_MS);
	}
	return copied;
}

int snapshot_open(struct snapshot *snapshot, const char *path, struct error *err)
{
	const char *parent = temporary_folder();
	scoped_free char *folder = xasprintf("%s/netbench-import-XXXXXX", parent);
	if (!mkdtemp(folder))
		return error_system(err, "cannot make a folder in %s: %m; set TMPDIR", parent);
	*snapshot = (struct snapshot){ .original = path, .path = xasprintf("%s/copy", folder) };
	snapshot->folder = take(folder);
	if (copy_at_rest(snapshot, err) < 0)
		return -1;
	snapshot->db = db_open(snapshot->path, DB_READ, err);
	return snapshot->db ? 0 : snapshot_blame(snapshot, err);
}

int snapshot_blame(const struct snapshot *snapshot, struct error *err)
{
	if (!strstr(err->message, snapshot->path))
		return -1;
	scoped_free char *message = text_replace(err->message, snapshot->path, snapshot->original);
	char *advice = strrchr(message, ';');
	if (advice && strstr(advice, "--db")) /* That names the destination. */
		*advice = '\0';
	return error_input(err, "%s", message);
}

void snapshot_close(struct snapshot *snapshot)
{
	db_close(snapshot->db);
	if (snapshot->folder)
		remove_tree(snapshot->folder);
	free(snapshot->folder);
	free(snapshot->path);
}
