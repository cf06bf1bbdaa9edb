#include "profile/tally.h"

#define CHECKPOINT_RATIO 1.005

void tally_add(struct tally *tally, double time_s, double amount)
{
	size_t count = tally->checkpoints.count;
	if (!count || time_s > tally->checkpoints.items[count - 1].time_s * CHECKPOINT_RATIO)
		*array_push(&tally->checkpoints) = (struct checkpoint){ time_s, tally->total };
	tally->total += amount;
}

double tally_before(const struct tally *tally, double time_s)
{
	array_each(checkpoint, &tally->checkpoints)
		if (checkpoint->time_s >= time_s)
			return checkpoint->total_before;
	return tally->total;
}

double tally_since(const struct tally *tally, double time_s)
{
	return tally->total - tally_before(tally, time_s);
}

void tally_free(struct tally *tally)
{
	array_free(&tally->checkpoints);
}
