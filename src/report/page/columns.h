/*
 * Accesses as columns of small integers, some 10 to 30 bytes an access; ledger.js undoes it.
 *
 * A column is a string of tokens, each a whole number in base 32, low digits first. A digit is
 * written as a letter of base64's alphabet, plus 32 if another follows. Token 0 is an unknown
 * value; token 1 repeats the last step as often as the next token says; any other is 2 more than a
 * step from the last known value, with the steps 0, -1, 1, -2 and so on numbered from 0.
 *
 * Times are in microseconds. Text is an index into `texts`, in which an entry is three items: how
 * many bytes it shares with the start of the one before, how many with its end, and what lies
 * between. Only ASCII is shared, so that bytes and JavaScript's characters count alike.
 */
#pragma once

#include "base/buffer.h"
#include "record/access_list.h"

/* Adds `count`, `columns` and `texts` to the open object, for the list's first `count` accesses. */
void columns_emit(struct buffer *out, const struct access_list *list, size_t count);
