/* Where a process has its machine code: the executable lines of /proc/PID/maps. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/map.h"

struct mapping {
	uint64_t start, end, file_offset;
	const char *path; /* Empty for generated code, and in brackets for the kernel's own. */
	bool is_program;  /* Rather than a library. */
};

struct mappings { /* All zeros is empty. */
	ARRAY(struct mapping) list;
	struct map paths;
};

/* If the process is gone, they stay as they were. */
void mappings_refresh(struct mappings *mappings, pid_t pid);
/* NULL if there is none. Valid until the next refresh. */
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
void mappings_free(struct mappings *mappings);
#define scoped_mappings __attribute__((cleanup(mappings_free)))
