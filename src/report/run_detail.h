/* One run in full, on about one screen. */
#pragma once

#include "record/result.h"

/* The result needs its ledger. With `whole`, no stack, output or list of requests is cut short. */
void run_detail_print(const struct result *result, bool whole);

/* The part about requests and files, which run_detail_print calls. */
void run_detail_print_requests(const struct result *result, bool whole);
