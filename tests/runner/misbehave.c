/* Goes wrong in the way that its first argument names, in a function of that name. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))
#define MIB ((size_t)1 << 20)
#define CHILDREN 4

/* Volatile, so that no compiler sees the faults coming. */
static int *volatile nowhere;
static void (*volatile no_function)(void);
static volatile int zero, sink;
static size_t amount; /* The second argument. */

OWN_FRAME static void write_to_null(void)
{
	*nowhere = 1;
}

OWN_FRAME static void call_null(void)
{
	no_function();
	sink++;
}

OWN_FRAME static void give_up(void)
{
	abort();
}

OWN_FRAME static int recurse_odd(int depth);

OWN_FRAME static int recurse_even(int depth)
{
	volatile char room[100] = { 1 };
	return zero ? 0 : recurse_odd(depth + 1) + room[0];
}

OWN_FRAME static int recurse_odd(int depth)
{
	volatile char room[200] = { 1 };
	return zero ? 0 : recurse_even(depth + 1) + room[0];
}

static void overflow_stack(void)
{
	setrlimit(RLIMIT_STACK, &(struct rlimit){ MIB, MIB });
	sink = recurse_even(0);
}

OWN_FRAME static void read_past_file(void)
{
	const int *page = mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
	sink = *page;
}

OWN_FRAME static void divide_by_zero(void)
{
	sink = (sink + 7) / zero;
	raise(SIGFPE); /* ARM does not trap. */
	sink++;
}

static void *thread_main(void *unused)
{
	write_to_null();
	return unused;
}

static void crash_in_thread(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, thread_main, NULL);
	pthread_join(thread, NULL);
}

static void in_child(void (*act)(void))
{
	if (fork() == 0) {
		act();
		_exit(0);
	}
}

static void wait_for_children(void)
{
	while (wait(NULL) > 0)
		continue;
}

static void crash_in_child(void)
{
	in_child(write_to_null);
	wait_for_children();
}

static void crash_in_grandchild(void)
{
	in_child(crash_in_child);
	wait_for_children();
}

OWN_FRAME static void close_files(void)
{
	*nowhere = 2;
}

static void crash_at_exit(void)
{
	FILE *marks = fopen(getenv("NETBENCH_MARKS") ?: "/dev/null", "w");
	fputs("phase read\nphase exit\n", marks);
	fclose(marks);
	usleep(100000); /* These marks are stamped when they arrive. */
	atexit(close_files);
}

static void abort_on_signal(int number)
{
	(void)number;
	abort();
}

static void crash_through_handler(void)
{
	signal(SIGSEGV, abort_on_signal);
	write_to_null();
}

static void *guarded_page;

static void lift_guard(int number)
{
	(void)number;
	mprotect(guarded_page, 4096, PROT_WRITE);
}

/* As a garbage collector does. */
static void handle_fault(void)
{
	guarded_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = lift_guard }, NULL);
	*(volatile char *)guarded_page = 1;
}

static void dismiss_worker(void)
{
	pid_t worker = fork();
	if (worker == 0)
		for (;;)
			pause();
	kill(worker, SIGQUIT);
	wait_for_children();
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

OWN_FRAME static void take_inherited_lock(void)
{
	pthread_mutex_lock(&lock);
	sink++;
}

static void deadlock_after_fork(void)
{
	pthread_mutex_lock(&lock);
	in_child(take_inherited_lock);
	pthread_mutex_unlock(&lock);
	wait_for_children();
}

static void *touch(size_t bytes)
{
	return mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		    -1, 0);
}

static void spike(void)
{
	munmap(touch(amount * MIB), amount * MIB);
}

static void grow(void)
{
	for (size_t held = 0; held < amount; held++) {
		touch(MIB);
		usleep(1000);
	}
}

static pthread_barrier_t *everyone;

static void meet(void)
{
	pthread_barrier_wait(everyone);
	usleep(400000);
}

static void hold_and_meet(void)
{
	touch(amount * MIB);
	meet();
}

static void run_children(void (*act)(void))
{
	pthread_barrierattr_t shared;
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	everyone = mmap(NULL, sizeof *everyone, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	pthread_barrier_init(everyone, &shared, CHILDREN);
	for (int i = 0; i < CHILDREN; i++)
		in_child(act);
	wait_for_children();
}

static void hold_in_children(void)
{
	run_children(hold_and_meet);
}

static void share_with_children(void)
{
	touch(amount * MIB);
	run_children(meet);
}

/* For `amount` milliseconds of CPU time, however busy the machine is. */
OWN_FRAME static void spin(void)
{
	clock_t until = clock() + (clock_t)amount * (CLOCKS_PER_SEC / 1000);
	while (clock() < until)
		for (int i = 0; i < 100000; i++)
			sink++;
}

#define ACT(function)               \
	{                           \
#function, function \
	}
static const struct {
	const char *name;
	void (*act)(void);
} acts[] = {
	ACT(write_to_null),
	ACT(call_null),
	ACT(give_up),
	ACT(overflow_stack),
	ACT(read_past_file),
	ACT(divide_by_zero),
	ACT(crash_in_thread),
	ACT(crash_in_grandchild),
	ACT(crash_at_exit),
	ACT(crash_through_handler),
	ACT(handle_fault),
	ACT(dismiss_worker),
	ACT(deadlock_after_fork),
	ACT(spike),
	ACT(grow),
	ACT(hold_in_children),
	ACT(share_with_children),
	ACT(spin),
};

int main(int argc, char **argv)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	amount = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
	for (size_t i = 0; argc > 1 && i < sizeof acts / sizeof *acts; i++)
		if (strcmp(argv[1], acts[i].name) == 0) {
			acts[i].act();
			return 0;
		}
	return 2;
}
