/* The native half of `netbench map`: finds the layout of what a run read, and prints JSON. */
#pragma once

#include "cases/native/read/settings.h"

/* netbench-read(1) describes the file of reads, `settings->map`. Returns 0, or -1 with err set. */
int map_reads(const struct read_settings *settings, struct error *err);
