#include "capture/probe/arrivals.h"

#include "capture/parse/cursor.h"

void arrivals_add_waiting(struct arrivals *arrivals, int64_t bytes, double first_s, double last_s)
{
	arrivals->waiting_bytes = bytes;
	arrivals->first_s = first_s;
	arrivals->last_s = last_s;
	if (first_s <= arrivals->unread_to_s)
		return;
	arrivals->earlier_unread_s += arrivals->unread_to_s - arrivals->unread_from_s;
	arrivals->unread_from_s = arrivals->unread_to_s = first_s;
}

struct piece arrivals_take(struct arrivals *arrivals, struct piece *read)
{
	struct piece piece = *read;
	piece.first_s = piece.last_s;
	if (arrivals->waiting_bytes) {
		piece.length = smaller(read->length, (size_t)arrivals->waiting_bytes);
		piece.first_s = arrivals->first_s;
		piece.last_s = arrivals->first_s = arrivals->last_s;
		arrivals->waiting_bytes -= (int64_t)piece.length;
		arrivals->unread_to_s = fmax(arrivals->unread_to_s, read->first_s);
	}
	double until_s = fmin(piece.last_s, arrivals->unread_to_s);
	piece.unread_s = arrivals->earlier_unread_s + fmax(until_s - arrivals->unread_from_s, 0);
	piece_skip(read, piece.length);
	return piece;
}
