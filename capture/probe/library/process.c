/* The probe's life in one process: finding the shared memory, forks, and the exit. */
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "capture/probe/library/sockets.h"

struct probe_memory *_Atomic shared;
_Atomic unsigned children;

static _Atomic int own_pid;
static PER_THREAD int own_tid;
static PER_THREAD bool was_guest; /* The child of vfork shares this with the thread that waits. */

bool is_guest(void)
{
	return was_guest = kernel(getpid) != own_pid;
}

bool is_known_guest(void)
{
	return was_guest && is_guest();
}

struct thread this_thread(void)
{
	if ((was_guest || !own_tid) && is_guest())
		return (struct thread){ (int)kernel(getpid), (int)kernel(gettid) };
	if (!own_tid)
		own_tid = (int)kernel(gettid);
	return (struct thread){ own_pid, own_tid };
}

static const char *read_number(const char *text, uint64_t *number)
{
	for (*number = 0; *text >= '0' && *text <= '9'; text++)
		*number = *number * 10 + (uint64_t)(*text - '0');
	return *text ? text + 1 : text;
}

static struct probe_memory *map_memory(const char *setting)
{
	uint64_t segment, token;
	read_number(read_number(setting, &segment), &token);
	struct shmid_ds status = { 0 };
	if (kernel(shmctl, segment, IPC_STAT, &status) < 0 ||
	    status.shm_segsz != sizeof(struct probe_memory))
		return NULL;
	long address = kernel(shmat, segment);
	if (address < 0)
		return NULL;
	struct probe_memory *memory = (struct probe_memory *)address;
	if (memory->token != token) {
		kernel(shmdt, memory);
		return NULL;
	}
	kernel(madvise, memory, sizeof *memory, MADV_DONTDUMP);
	return memory;
}

/* At the first wrapped call, since other libraries' constructors run before ours. */
unsigned attach(void)
{
	static _Atomic bool tried;
	if (tried || !environ || atomic_exchange(&tried, true))
		return 0;
	const char *setting = secure_getenv(PROBE_VARIABLE);
	own_pid = (int)kernel(getpid);
	shared = setting ? map_memory(setting) : NULL;
	if (!shared)
		return 0;
	record_link((struct record){ .kind = PROBE_STARTED }, "/proc/self/exe");
	return shared->subjects;
}

static void before_fork(void)
{
	children++;
}

static void in_child(void)
{
	own_pid = (int)kernel(getpid);
	own_tid = 0;
}

static void record_code(const char *path)
{
	if (path && *path)
		record_path((struct record){ .kind = PROBE_LOADED }, AT_FDCWD, path);
}

/*
 * At the start and again at the exit. dlopen is not wrapped, as it searches by who called it, and
 * dl_iterate_phdr takes a lock that a forked child may never get.
 */
static void record_libraries(void)
{
	for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
		if (strchr(map->l_name, '/'))
			record_code(map->l_name);
}

/* The script on an interpreter's command line, which need not have a telling name. */
static const char *find_script(char **arguments)
{
	static const char *const interpreters[] = { "python", "sh",   "bash", "dash", "zsh",
						    "perl",   "ruby", "node", "julia" };
	const char *slash = strrchr(arguments[0], '/'), *name = slash ? slash + 1 : arguments[0];
	size_t length = strcspn(name, "0123456789");
	bool interprets = false;
	for (size_t i = 0; i < sizeof interpreters / sizeof *interpreters; i++)
		interprets |= !strncmp(name, interpreters[i], length) && !interpreters[i][length];
	while (interprets && *++arguments) {
		if (**arguments != '-')
			return kernel(faccessat, AT_FDCWD, *arguments) == 0 ? *arguments : NULL;
		interprets = (*arguments)[1] && !strpbrk(*arguments, "cem");
	}
	return NULL;
}

__attribute__((constructor)) static void start(int count, char **arguments)
{
	int saved = errno;
	next_find_all();
	if (subjects()) {
		pthread_atfork(before_fork, NULL, in_child);
		stdio_start();
		record_code((const char *)getauxval(AT_EXECFN));
		record_code(count ? find_script(arguments) : NULL);
		record_libraries();
	}
	errno = saved;
}

__attribute__((destructor)) static void finish(void)
{
	if (!subjects() || is_guest())
		return;
	record_libraries();
	sockets_record_open_ones();
}
