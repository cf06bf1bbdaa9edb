#include "process/signals.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static const struct {
	int number;
	const char *meaning;
} core_signals[] = {
	{ SIGSEGV, "invalid memory access" },
	{ SIGBUS, "bus error" },
	{ SIGFPE, "arithmetic error" },
	{ SIGILL, "illegal instruction" },
	{ SIGABRT, "aborted" },
	{ SIGTRAP, "breakpoint or trap instruction" },
	{ SIGSYS, "forbidden system call" },
	{ SIGQUIT, "told to quit" },
	{ SIGXCPU, "CPU time limit exceeded" },
	{ SIGXFSZ, "file size limit exceeded" },
};

static const struct {
	int number, code;
	const char *meaning;
} causes[] = {
	{ SIGSEGV, SEGV_MAPERR, "address not mapped" },
	{ SIGSEGV, SEGV_ACCERR, "access not permitted at that address" },
	{ SIGSEGV, SI_KERNEL, "invalid address, as from a corrupt pointer" },
	{ SIGBUS, BUS_ADRALN, "misaligned address" },
	{ SIGBUS, BUS_ADRERR, "access past the end of a mapped file, or its disk is full" },
	{ SIGBUS, BUS_MCEERR_AR, "hardware memory error" },
	{ SIGFPE, FPE_INTDIV, "integer division by zero" },
	{ SIGFPE, FPE_INTOVF, "integer overflow" },
	{ SIGFPE, FPE_FLTDIV, "floating-point division by zero" },
	{ SIGFPE, FPE_FLTOVF, "floating-point overflow" },
	{ SIGFPE, FPE_FLTINV, "invalid floating-point operation" },
	{ SIGILL, ILL_ILLOPN, "illegal instruction: a trap, or code built for another CPU" },
	{ SIGILL, ILL_PRVOPC, "privileged instruction" },
};

struct signal_name signal_name(int number)
{
	struct signal_name name;
	const char *abbreviation = sigabbrev_np(number);
	if (abbreviation)
		snprintf(name.text, sizeof name.text, "SIG%s", abbreviation);
	else
		snprintf(name.text, sizeof name.text, "SIGRTMIN%+d", number - SIGRTMIN);
	return name;
}

static const char *core_meaning(int number)
{
	for (size_t i = 0; i < ARRAY_LENGTH(core_signals); i++)
		if (core_signals[i].number == number)
			return core_signals[i].meaning;
	return NULL;
}

bool signal_dumps_core(int number)
{
	return core_meaning(number) != NULL;
}

const char *signal_meaning(int number, int code)
{
	for (size_t i = 0; i < ARRAY_LENGTH(causes); i++)
		if (causes[i].number == number && causes[i].code == code)
			return causes[i].meaning;
	return signal_dumps_core(number) ? core_meaning(number) : strsignal(number);
}
