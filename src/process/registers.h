/* All that depends on the processor. Each call needs a thread that is stopped under our trace. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/procfs.h>
#include <sys/types.h>

struct registers {
	elf_gregset_t values;
	size_t bytes; /* 0 if they could not be read. */
};

void registers_save(pid_t tid, struct registers *registers);
void registers_restore(pid_t tid, struct registers *registers);

/*
 * If the thread has just called `address`, where there is no code, takes the call back so that
 * unwinding can start in the caller. Only for a thread that will never run again.
 */
void registers_undo_call_to(pid_t tid, uint64_t address);

uint64_t registers_thread_pointer(pid_t tid); /* 0 if unknown. */
uint64_t registers_stack_pointer(pid_t tid);  /* 0 if unknown. */

struct stopping_point { /* All zeros if unknown. */
	uint64_t instruction;
	bool was_in_kernel; /* It is just back from a system call or, where that shows, a fault. */
};
struct stopping_point registers_stopping_point(pid_t tid);

/*
 * A few system calls, such as epoll_wait, fail with EINTR when their thread is stopped. This has
 * such a call made again, unless a signal's handler runs first. Only x86-64 can.
 */
void registers_restart_call(pid_t tid);
