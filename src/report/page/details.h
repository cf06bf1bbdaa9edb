/* The bulky part of a run: its ledger, phases, stacks and output. Only so many runs get theirs. */
#pragma once

#include "base/buffer.h"
#include "report/scope.h"

#define MOST_DETAILED_RUNS 500
#define MOST_DETAIL_BYTES 8000000 /* In all; a run that is larger by itself has its ledger cut. */

/*
 * Appends a script element of JSON for each run that fits, so that the page parses only the one
 * that is opened. First come the runs named by id, then of each case one run for each way it went
 * wrong, then its typical run, then the rest. Sets *left_out to the number of runs without.
 */
int details_emit(struct buffer *html, const struct scope *scope, size_t *left_out,
		 struct error *err);
