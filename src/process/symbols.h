/* An address in a process → its function, and its source line or place in a library. */
#pragma once

#include <elfutils/libdwfl.h>

#include "process/backtrace.h"

/*
 * Appends one frame, and with `with_lines` one more for each inlined call. Without, the offset is
 * that of the function's start. The texts go into `texts`.
 */
void symbols_name(Dwfl *dwfl, uint64_t address, bool with_lines, struct map *texts,
		  struct frame_list *frames);
