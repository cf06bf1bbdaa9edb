/* The sites of a compiled program: its own functions, as "read_frames (reader)". */
#pragma once

#include "profile/observed.h"

/* Whether the process runs a program that has symbols, and is no interpreter. */
bool functions_are_known(struct observed_process *process);
/* By the thread's walk, once that has been named. */
struct place functions_place(struct sites *sites, const struct observed_process *process,
			     const struct observed_thread *thread);
