/*
 * Which line is behind what the case is reading at this moment, going by one look at its threads.
 * The thread that does the reading is often a library's, with no line of the user's on its stack,
 * so the line is taken from whichever thread waits for it.
 */
#pragma once

#include "profile/observed.h"

enum strength {
	STRENGTH_NONE,
	STRENGTH_WEAK,	 /* It is the user's only line in sight, such as one that joins threads. */
	STRENGTH_STRONG, /* A thread there is doing, or waiting for, something of the kind. */
};

/* A line that may be behind the reading. */
struct candidate {	   /* All zeros says nothing. */
	struct site *site; /* NULL if it may be any of several lines, or none. */
	enum strength strength;
	bool in_package; /* The line is inside a call to a package that may well read data. */
};

/* The stronger wins. Two that are as strong, and disagree, name no line. */
struct candidate candidate_combine(struct candidate a, struct candidate b);

struct candidate candidate_for_requests(const struct observed *observed);
struct candidate candidate_for_files(const struct observed_process *process);
