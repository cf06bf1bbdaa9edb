/* Writes marks from inside a case. Outside netbench these do nothing. */
#pragma once

#include "base/error.h"

/* One line, stamped with this moment, such as mark("phase read") or mark("metric n %d", n). */
void mark(const char *format, ...) PRINTF_LIKE(1);
