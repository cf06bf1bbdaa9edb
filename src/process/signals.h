/* Signals in words. */
#pragma once

#include <stdbool.h>

struct signal_name {
	char text[24];
};

struct signal_name signal_name(int number); /* SIGSEGV */
bool signal_dumps_core(int number);
/* "address not mapped". `code` is a si_code; SI_USER gives what the signal means in general. */
const char *signal_meaning(int number, int code);
