#include "process/registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "process/peek.h"

static size_t transfer(int request, pid_t tid, long set, void *values, size_t bytes)
{
	struct iovec place = { values, bytes };
	return bytes && ptrace(request, tid, set, &place) == 0 ? place.iov_len : 0;
}

void registers_save(pid_t tid, struct registers *registers)
{
	registers->bytes = transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, registers->values,
				    sizeof registers->values);
}

void registers_restore(pid_t tid, struct registers *registers)
{
	transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, registers->values, registers->bytes);
}

#if defined(__x86_64__) || defined(__aarch64__)

/* All zeros if they cannot be read, or are those of a 32-bit program. */
static struct user_regs_struct read_general(pid_t tid)
{
	struct user_regs_struct general;
	size_t bytes = transfer(PTRACE_GETREGSET, tid, NT_PRSTATUS, &general, sizeof general);
	return bytes == sizeof general ? general : (struct user_regs_struct){ 0 };
}

#endif
#if defined(__x86_64__)

void registers_undo_call_to(pid_t tid, uint64_t address)
{
	struct user_regs_struct general = read_general(tid);
	if (!general.rsp || general.rip != address)
		return;
	/* One byte back from the return address is inside the call instruction. */
	general.rip = (uint64_t)ptrace(PTRACE_PEEKDATA, tid, general.rsp, NULL) - 1;
	general.rsp += sizeof(uint64_t);
	transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &general, sizeof general);
}

uint64_t registers_thread_pointer(pid_t tid)
{
	return read_general(tid).fs_base;
}

uint64_t registers_stack_pointer(pid_t tid)
{
	return read_general(tid).rsp;
}

struct stopping_point registers_stopping_point(pid_t tid)
{
	enum { RESUME_FLAG = 1 << 16, REPEAT_PREFIX = 0xf3 };
	struct user_regs_struct general = read_general(tid);
	/* A fault sets the resume flag, but so does any interrupt in a repeated move. */
	bool faulted =
		general.eflags & RESUME_FLAG && peek_number(tid, general.rip, 1) != REPEAT_PREFIX;
	return (struct stopping_point){ general.rip, faulted || (int64_t)general.orig_rax >= 0 };
}

void registers_restart_call(pid_t tid)
{
	enum { RESTART_UNLESS_HANDLED = 514 }; /* The kernel's ERESTARTNOHAND. */
	struct user_regs_struct general = read_general(tid);
	/* A close that fails has still closed. */
	if ((int64_t)general.orig_rax < 0 || (int64_t)general.rax != -EINTR ||
	    general.orig_rax == SYS_close)
		return;
	general.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
	transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &general, sizeof general);
}

#elif defined(__aarch64__)

void registers_undo_call_to(pid_t tid, uint64_t address)
{
	enum { LINK_REGISTER = 30, INSTRUCTION_BYTES = 4 };
	struct user_regs_struct general = read_general(tid);
	if (!general.sp || general.pc != address)
		return;
	general.pc = general.regs[LINK_REGISTER] - INSTRUCTION_BYTES;
	transfer(PTRACE_SETREGSET, tid, NT_PRSTATUS, &general, sizeof general);
}

uint64_t registers_thread_pointer(pid_t tid)
{
	uint64_t pointer = 0;
	transfer(PTRACE_GETREGSET, tid, NT_ARM_TLS, &pointer, sizeof pointer);
	return pointer;
}

uint64_t registers_stack_pointer(pid_t tid)
{
	return read_general(tid).sp;
}

struct stopping_point registers_stopping_point(pid_t tid)
{
	enum { INSTRUCTION_BYTES = 4 };
	const uint64_t system_call = 0xd4000001; /* svc #0 */
	struct user_regs_struct general = read_general(tid);
	return (struct stopping_point){ general.pc, peek_number(tid, general.pc - INSTRUCTION_BYTES,
								INSTRUCTION_BYTES) == system_call };
}

#else

void registers_undo_call_to(pid_t tid, uint64_t address)
{
	(void)tid, (void)address;
}

uint64_t registers_thread_pointer(pid_t tid)
{
	(void)tid;
	return 0;
}

uint64_t registers_stack_pointer(pid_t tid)
{
	(void)tid;
	return 0;
}

struct stopping_point registers_stopping_point(pid_t tid)
{
	(void)tid;
	return (struct stopping_point){ 0 };
}

#endif

#ifndef __x86_64__
void registers_restart_call(pid_t tid)
{
	(void)tid;
}
#endif
