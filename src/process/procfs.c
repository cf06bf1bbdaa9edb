#include "process/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/files.h"
#include "base/strlist.h"
#include "base/text.h"

#define PATH_BYTES 96
#define STAT_PARENT 4
#define STAT_FLAGS 9
#define PF_EXITING 4 /* From the kernel's linux/sched.h. */
#define CHILDREN_MAX_BYTES (1 << 20)

/* Returns the length, which tells more than the text where it holds NULs. */
static size_t read_start(pid_t pid, const char *name, struct procfs_text *out)
{
	char path[PATH_BYTES];
	snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
	scoped_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t got = fd < 0 ? 0 : read(fd, out->text, sizeof out->text - 1);
	size_t length = got < 0 ? 0 : (size_t)got;
	out->text[length] = '\0';
	return length;
}

bool procfs_read(pid_t pid, const char *name, struct procfs_text *out)
{
	return read_start(pid, name, out) > 0;
}

int64_t procfs_number(const char *text, const char *key)
{
	for (const char *at = text; (at = strstr(at, key)); at++)
		if (at == text || at[-1] == '\n')
			return strtoll(at + strlen(key), NULL, 10);
	return -1;
}

int64_t procfs_stat_field(const char *text, int field)
{
	const char *at = strrchr(text, ')'); /* Field 2, the name, may hold anything. */
	for (int passed = 2; at && passed < field; passed++)
		at = strchr(at + 1, ' ');
	return at ? strtoll(at, NULL, 10) : -1;
}

bool procfs_is_ending(pid_t pid)
{
	struct procfs_text stat;
	return !procfs_read(pid, "stat", &stat) ||
	       procfs_stat_field(stat.text, STAT_FLAGS) & PF_EXITING;
}

/* Without opendir, which allocates: the guard calls this after forking from several threads. */
static void each_number(const char *folder, procfs_visit_fn *visit, void *user)
{
	_Alignas(struct dirent64) char entries[4096];
	scoped_fd int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (ssize_t got; fd >= 0 && (got = getdents64(fd, entries, sizeof entries)) > 0;)
		for (ssize_t at = 0; at < got;) {
			const struct dirent64 *entry = (const void *)(entries + at);
			pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
			if (id > 0)
				visit(user, id);
			at += entry->d_reclen;
		}
}

void procfs_each_thread(pid_t pid, procfs_visit_fn *visit, void *user)
{
	char path[PATH_BYTES];
	snprintf(path, sizeof path, "/proc/%d/task", pid);
	each_number(path, visit, user);
}

struct search {
	pid_t parent;
	procfs_visit_fn *visit;
	void *user;
};

static void visit_if_child(void *user, pid_t pid)
{
	const struct search *search = user;
	struct procfs_text stat;
	if (procfs_read(pid, "stat", &stat) &&
	    procfs_stat_field(stat.text, STAT_PARENT) == search->parent)
		search->visit(search->user, pid);
}

void procfs_search_children(pid_t parent, procfs_visit_fn *visit, void *user)
{
	each_number("/proc", visit_if_child, &(struct search){ parent, visit, user });
}

struct listing {
	struct process_list *tree;
	pid_t parent;
};

static void add_child(void *user, pid_t pid)
{
	struct listing *listing = user;
	/* An orphan can move from one parent to the next while we look. */
	array_each(process, listing->tree)
		if (process->pid == pid)
			return;
	*array_push(listing->tree) = (struct process){ pid, listing->parent };
}

static void add_children_of_thread(void *user, pid_t tid)
{
	struct listing *listing = user;
	char path[PATH_BYTES];
	scoped_buffer struct buffer children = { 0 };
	snprintf(path, sizeof path, "/proc/%d/task/%d/children", listing->parent, tid);
	if (read_file_at(AT_FDCWD, path, CHILDREN_MAX_BYTES, &children) < 0)
		return;
	char *at = children.data;
	for (pid_t pid; (pid = (pid_t)strtol(at, &at, 10)) > 0;)
		add_child(listing, pid);
}

void procfs_list_tree(pid_t ancestor, struct process_list *tree)
{
	bool kernel_lists_children = access("/proc/thread-self/children", F_OK) == 0;
	struct listing listing = { tree, ancestor };
	tree->count = 0;
	for (size_t next = 0;; listing.parent = tree->items[next++].pid) {
		if (kernel_lists_children)
			procfs_each_thread(listing.parent, add_children_of_thread, &listing);
		else
			procfs_search_children(listing.parent, add_child, &listing);
		if (next == tree->count)
			return;
	}
}

char *procfs_command(pid_t pid)
{
	struct procfs_text line;
	scoped_strlist struct strlist words = { 0 };
	size_t length = read_start(pid, "cmdline", &line);
	bool cut = length == sizeof line.text - 1;
	while (length &&
	       !line.text[length - 1]) /* A process that retitles itself pads with NULs. */
		length--;
	for (size_t at = 0; at < length; at += strlen(line.text + at) + 1)
		strlist_add(&words, line.text + at);
	if (cut && words.count) { /* Half a secret would not be recognised as one. */
		free(words.items[words.count - 1]);
		words.items[words.count - 1] = xstrdup("...");
	}
	return strlist_shell_line(&words);
}
