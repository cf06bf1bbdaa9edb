#include "import/merge.h"

#include "base/text.h"
#include "db/amend.h"
#include "db/load.h"
#include "db/store.h"

static bool is_unfinished(const struct result *result)
{
	return result->status <= STATUS_INTERRUPTED;
}

static struct map_entry *identity_entry(struct merge *merge, const struct result *result)
{
	scoped_free char *key = result_repeat_identity(result);
	return map_put(&merge->by_identity, key, strlen(key));
}

static int note_held(void *user, const struct result *result, struct error *err)
{
	(void)err;
	struct merge *merge = user;
	struct map_entry *entry = identity_entry(merge, result);
	*array_push(&merge->held) = (struct held_run){
		.run_id = result->run_id,
		.started_at = map_intern(&merge->dates, text_or_empty(result->started_at)),
		.findings = result->findings.count,
		.next = (size_t)entry->value,
		.unfinished = is_unfinished(result),
		.warm_up = result->repeat == 0,
	};
	entry->value = (void *)merge->held.count;
	return 0;
}

static void note_change(const struct merge *merge)
{
	struct import_tally *tally = merge->tally;
	if (tally->first_batch_id == UNKNOWN || merge->batch_id < tally->first_batch_id)
		tally->first_batch_id = merge->batch_id;
	if (merge->batch_id > tally->last_batch_id)
		tally->last_batch_id = merge->batch_id;
}

int merge_begin(struct merge *merge, struct db *db, const struct batch *batch,
		struct import_tally *tally, struct error *err)
{
	scoped_selection struct selection runs = { 0 };
	*merge = (struct merge){ .db = db, .tally = tally };
	if (db_find_batch(db, batch->uid, &merge->batch_id, err) < 0)
		return -1;
	if (merge->batch_id != UNKNOWN)
		return db_select_batch(db, merge->batch_id, &runs, err) < 0
			       ? -1
			       : db_each_result(db, &runs, WITHOUT_LEDGER, note_held, merge, err);
	struct batch copy = *batch; /* It has a uid, so the copy comes to own nothing. */
	if (db_add_batch(db, &copy, err) < 0)
		return -1;
	merge->batch_id = copy.batch_id;
	note_change(merge);
	return 0;
}

/*
 * Takes out the held run that started with this one. Failing that, another attempt at it, where the
 * earlier of the two was interrupted and so resumed as the later.
 */
static struct held_run *take_match(struct merge *merge, const struct result *result)
{
	struct map_entry *entry = identity_entry(merge, result);
	size_t first = (size_t)entry->value, *found = NULL;
	for (size_t *link = &first; *link; link = &merge->held.items[*link - 1].next) {
		const struct held_run *held = &merge->held.items[*link - 1];
		int order = strcmp(held->started_at, text_or_empty(result->started_at));
		if (order == 0 || (order < 0 ? held->unfinished : is_unfinished(result)))
			found = link;
		if (order == 0)
			break;
	}
	if (!found)
		return NULL;
	struct held_run *held = &merge->held.items[*found - 1];
	*found = held->next;
	entry->value = (void *)first;
	held->matched = true;
	return held;
}

static bool is_news(const struct held_run *held, const struct result *result)
{
	int order = strcmp(held->started_at, text_or_empty(result->started_at));
	if (order != 0)
		return order < 0;
	/* Findings that compare runs are added when their batch ends. */
	return !is_unfinished(result) &&
	       (held->unfinished || result->findings.count > held->findings);
}

int merge_run(struct merge *merge, const struct result *result, struct error *err)
{
	const struct held_run *held = merge->held.count ? take_match(merge, result) : NULL;
	if (held && !is_news(held, result)) {
		merge->tally->known++;
		return 0;
	}
	struct result copy = *result;
	copy.batch_id = merge->batch_id;
	copy.run_id = held ? held->run_id : UNKNOWN;
	++*(held ? &merge->tally->updated : &merge->tally->added);
	note_change(merge);
	return db_store_result(merge->db, &copy, err);
}

int merge_end(struct merge *merge, const char *finished_at, struct error *err)
{
	if (!finished_at)
		return 0;
	/* A warm-up that was imported while it ran, and that its own database has since let go. */
	array_each(held, &merge->held)
		if (held->warm_up && held->unfinished && !held->matched &&
		    db_discard_run(merge->db, held->run_id, err) < 0)
			return -1;
	return db_finish_batch_at(merge->db, merge->batch_id, finished_at, err);
}

void merge_free(struct merge *merge)
{
	array_free(&merge->held);
	map_free(&merge->by_identity);
	map_free(&merge->dates);
}
