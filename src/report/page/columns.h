/*
 * Requests as columns of small integers, some 10 to 40 bytes a request; ledger.js undoes it.
 *
 * A column holds each value's difference from the last known one, or null; [VALUE, N] stands for N
 * in a row. Times are in microseconds. Text is an index into `texts`, in which an entry is three
 * items: how many bytes it shares with the start of the one before, how many with its end, and what
 * lies between. Only ASCII is shared, so that bytes and JavaScript's characters count alike.
 */
#pragma once

#include "base/buffer.h"
#include "record/ledger.h"

/* Adds `count`, `columns` and `texts` to the open object, for the first `count` requests. */
void columns_emit(struct buffer *out, const struct request *requests, size_t count);
