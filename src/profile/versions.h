/* The versions of Python and of the packages that a case has imported. */
#pragma once

#include "profile/observed.h"
#include "record/profile_report.h"

struct versions {	    /* All zeros is empty. */
	struct map modules; /* A top-level module's name gives what is known of it. */
};

void versions_scan(struct versions *versions, struct observed_process *process);
void versions_report(const struct versions *versions, struct profile_report *report);
void versions_free(struct versions *versions);
