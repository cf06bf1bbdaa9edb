/*
 * Usage: subject SCENE
 * Does something awkward with the file `data`, and fails if a call behaves unlike the C library's.
 */
#include <aio.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define check(condition) \
	((condition) ? (void)0 : (dprintf(2, "line %d: %s\n", __LINE__, #condition), _exit(1)))

static char bytes[1 << 16];
static int data;
static char *self;

static void read_times(long times)
{
	char byte;
	for (long i = 0; i < times; i++)
		check(pread(data, &byte, 1, i % 4096) == 1);
}

static void expect_success(pid_t pid)
{
	int status;
	check(waitpid(pid, &status, 0) == pid && status == 0);
}

static void once(void)
{
	read_times(1);
}

static void many(void)
{
	read_times(1200000); /* More than all the lanes hold. */
}

/* For bench/probe: prints the nanoseconds of a 4 KiB pread, in the quickest of 50 passes. */
static void timed(void)
{
	enum { PASSES = 50, READS = 4000 };
	long best_ns = LONG_MAX;
	for (int pass = 0; pass < PASSES; pass++) {
		struct timespec start, end;
		clock_gettime(CLOCK_MONOTONIC, &start);
		for (long i = 0; i < READS; i++)
			check(pread(data, bytes, 4096, i * 4096) == 4096);
		clock_gettime(CLOCK_MONOTONIC, &end);
		long ns = (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec;
		best_ns = ns < best_ns ? ns : best_ns;
	}
	printf("%ld\n", best_ns / READS);
}

/* For bench/probe. No read touches another, which is the hardest case for distinct_bytes_read. */
static void ten_million(void)
{
	for (long i = 0; i < 10000000; i++)
		check(pread(data, bytes, 8, i * 1000003 % 10000000 * 16) == 8);
}

static void every_call(void)
{
	ssize_t (*read_chk)(int, void *, size_t, size_t) = dlsym(RTLD_DEFAULT, "__read_chk");
	struct iovec parts[] = { { bytes, 3 }, { bytes, 4 } };
	int copy = open("copy", O_RDWR | O_CREAT | O_APPEND, 0600), other = creat("other", 0600);
	check(read(data, bytes, 1) == 1 && pread(data, bytes, 2, 100) == 2);
	check(readv(data, parts, 2) == 7 && preadv(data, parts, 2, 200) == 7);
	check(preadv2(data, parts, 1, -1, 0) == 3 && read_chk(data, bytes, 5, 5) == 5);
	check(syscall(SYS_pread64, data, bytes, 6, 300) == 6);
	check(read(dup(data), bytes, 8) == 8 && read(fcntl(data, F_DUPFD, 100), bytes, 9) == 9);
	check(sendfile(other, data, &(off_t){ 400 }, 10) == 10);
	check(copy_file_range(data, NULL, other, &(off_t){ 50 }, 11, 0) == 11);
	check(write(copy, bytes, 12) == 12 && writev(copy, parts, 2) == 7);
	check(pwrite(other, bytes, 13, 500) == 13 && pwritev(other, parts, 2, 600) == 7);
}

static void streams(void)
{
	FILE *in = fopen("data", "r"), *out = fopen("copy", "w");
	char word[2];
	check(in && out && getc_unlocked(in) != EOF && fread(bytes, 1, 20000, in) == 20000);
	check(fseek(in, 50001, SEEK_SET) == 0 && fscanf(in, "%1c", word) == 1 && fclose(in) == 0);
	fprintf(out, "%9000d", 1); /* The rest is written at the exit. */
}

/* Whichever way a file is closed, the pipe that gets its number is not taken for it. */
static void reuse(void)
{
	for (int way = 0; way < 5; way++) {
		int fd = open("data", O_RDONLY), ends[2];
		check(read(fd, bytes, 1) == 1);
		if (way == 0)
			close(fd);
		else if (way == 1)
			syscall(SYS_close, fd);
		else if (way == 2)
			closefrom(fd);
		else if (way == 3)
			fclose(fdopen(fd, "r"));
		check(pipe(ends) == 0 && (way == 4 ? dup2(ends[0], fd) : ends[0]) == fd);
		check(write(ends[1], "ab", 2) == 2 && read(fd, bytes, 2) == 2);
		closefrom(fd);
	}
}

static void errors(void)
{
	void *nowhere = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int ends[2], tcp = socket(AF_INET, SOCK_STREAM, 0);
	check(data == 3 && tcp == 4 && pipe(ends) == 0 && !dlerror());
	errno = EDOM;
	check(write(ends[1], "a", 1) == 1 && read(ends[0], bytes, 1) == 1);
	check(read(data, bytes, 1) == 1 && close(open("data", O_RDONLY)) == 0 && errno == EDOM);
	check(read(-1, bytes, 1) < 0 && errno == EBADF);
	check(read(1 << 30, bytes, 1) < 0 && errno == EBADF);
	check(read(data, nowhere, 1) < 0 && errno == EFAULT);
	check(readv(data, nowhere, 1) < 0 && errno == EFAULT);
	check(open(nowhere, O_RDONLY) < 0 && errno == EFAULT);
	check(open("missing", O_RDONLY) < 0 && errno == ENOENT);
	check(stat(nowhere, (struct stat *)bytes) < 0 && errno == EFAULT);
	check(connect(tcp, (struct sockaddr *)nowhere, 16) < 0 && errno == EFAULT);
	check(sendmsg(tcp, nowhere, 0) < 0 && errno == EFAULT);
	check(recv(tcp, bytes, 1, 0) < 0 && errno == ENOTCONN);
	check(execve(nowhere, &self, nowhere) < 0 && errno == EFAULT);
	check(execlp("./no-such-program", "x", NULL) < 0 && errno == ENOENT);
}

static void no_descriptors(void)
{
	check(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 5, 5 }) == 0);
	check(execl(self, self, "once", NULL) == 0);
}

static volatile sig_atomic_t handled;

static void read_in_handler(int number)
{
	(void)number;
	char byte;
	handled += pread(data, &byte, 1, 5000) == 1;
}

static void signals(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = read_in_handler }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 200 } }, NULL);
	long reads = 0;
	for (; handled < 200; reads += 100)
		read_times(100);
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	printf("%ld\n", reads + handled);
}

static sigjmp_buf back;

static void jump_back(int number)
{
	siglongjmp(back, number);
}

/* Some of the jumps leave a record half written. */
static void jumps(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = jump_back }, NULL);
	sigsetjmp(back, 1);
	if (++handled < 5000) {
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value = { 0, 20 } }, NULL);
		read_times(1L << 40);
	}
	check(pread(data, bytes, 77, 0) == 77);
}

static void *read_for_ever(void *fd)
{
	char byte;
	check(read(*(int *)fd, &byte, 1) < -1);
	return NULL;
}

static void *read_once(void *unused)
{
	once();
	return unused;
}

static void threads(void)
{
	pthread_t all[200];
	int ends[2];
	void *result;
	for (int round = 0; round < 10; round++) {
		for (int i = 0; i < 200; i++)
			check(pthread_create(&all[i], NULL, read_once, NULL) == 0);
		for (int i = 0; i < 200; i++)
			pthread_join(all[i], NULL);
	}
	check(pipe(ends) == 0 && pthread_create(all, NULL, read_for_ever, ends) == 0);
	check(pthread_cancel(*all) == 0 && pthread_join(*all, &result) == 0);
	check(result == PTHREAD_CANCELED);
}

/* 300 forks, and one each of vfork, posix_spawn, system and our own read. */
static void processes(void)
{
	char *arguments[] = { self, "once", NULL };
	pid_t pid;
	for (int i = 0; i < 300; i++) {
		if ((pid = fork()) == 0) {
			once();
			_exit(0);
		}
		expect_success(pid);
	}
	/* NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork): as Python's subprocess
	 * does. */
	if ((pid = vfork()) == 0) {
		dup2(STDIN_FILENO, data);
		closefrom(3);
		execv(self, arguments);
		_exit(1);
	}
	/* NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork) */
	expect_success(pid);
	check(posix_spawn(&pid, self, NULL, NULL, arguments, environ) == 0);
	expect_success(pid);
	snprintf(bytes, sizeof bytes, "'%s' once", self);
	check(system(bytes) == 0);
	once();
	printf("%d\n", getpid());
}

static void crash(void)
{
	read_times(5000);
	raise(SIGSEGV);
}

static void killed(void)
{
	read_times(5000);
	raise(SIGKILL);
}

/* In these two the parent is the test's own `watch`. */
static void stop_reader(void)
{
	kill(getppid(), SIGSTOP);
	many();
	kill(getppid(), SIGCONT);
}

static void kill_reader(void)
{
	kill(getppid(), SIGKILL);
	many();
	puts("finished");
}

static void scribble(void)
{
	int segment = (int)strtol(getenv("NETBENCH_PROBE") ?: "", NULL, 10);
	char *memory = shmat(segment, NULL, 0);
	check(memory != (void *)-1);
	once();
	for (int i = 0; i < 1 << 20; i++)
		memory[i] = (char)random();
	read_times(1000);
}

static void asynchronous(void)
{
	struct aiocb request = { .aio_fildes = data, .aio_buf = bytes, .aio_nbytes = 100 };
	check(aio_read(&request) == 0);
	while (aio_error(&request) == EINPROGRESS)
		usleep(1000);
}

/* As a language does that has its own way to the kernel. */
static void behind_our_back(void)
{
	ssize_t (*real)(int, void *, size_t, off_t) =
		dlsym(dlopen("libc.so.6", RTLD_LAZY), "pread");
	for (int i = 0; i < 100; i++)
		check(real(data, bytes, 40000, 0) == 40000);
}

int main(int count, char **arguments)
{
#define SCENE(name)         \
	{                   \
#name, name \
	}
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = { SCENE(once),	      SCENE(many),	   SCENE(every_call),
		       SCENE(streams),	      SCENE(reuse),	   SCENE(errors),
		       SCENE(no_descriptors), SCENE(signals),	   SCENE(jumps),
		       SCENE(threads),	      SCENE(processes),	   SCENE(crash),
		       SCENE(killed),	      SCENE(stop_reader),  SCENE(kill_reader),
		       SCENE(scribble),	      SCENE(asynchronous), SCENE(behind_our_back),
		       SCENE(timed),	      SCENE(ten_million) };
	self = arguments[0];
	closefrom(3);
	check(count == 2 && (data = open("data", O_RDONLY)) >= 0);
	for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
		if (!strcmp(scenes[i].name, arguments[1])) {
			scenes[i].play();
			return 0;
		}
	return 2;
}
