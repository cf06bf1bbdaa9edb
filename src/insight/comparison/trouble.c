/* Crashes, failures, checksums and measured phases that one side has and the other has not. */
#include "base/buffer.h"
#include "base/text.h"
#include "insight/comparison/steps.h"

static const struct {
	enum status status;
	const char *verb;
} kinds[] = {
	{ STATUS_CRASHED, "crashed" },	     { STATUS_WRONG, "gave a wrong result" },
	{ STATUS_OOM, "ran out of memory" }, { STATUS_TIMEOUT, "timed out" },
	{ STATUS_FAILED, "failed" },
};

struct tally {
	size_t runs, count, unexpected;
	int64_t run_id; /* The first with the status. */
};

static struct tally tally_status(const struct group *group, enum status status)
{
	struct tally tally = { .run_id = UNKNOWN };
	array_each(sample, &group->samples) {
		tally.runs +=
			sample->status > STATUS_INTERRUPTED && sample->status != STATUS_SKIPPED;
		if (sample->status != status)
			continue;
		tally.run_id = tally.count++ ? tally.run_id : sample->run_id;
		tally.unexpected += !sample->expected;
	}
	return tally;
}

static void add_trouble(struct pair *pair, bool is_new, int64_t run_id, char *text)
{
	*array_push(&pair->troubles) = (struct trouble){ text, run_id, is_new };
}

/* Sets *run_id to a run of B that crashed in a way that none of A did, if there is one. */
static int find_new_signature(struct db *db, const struct pair *pair, int64_t *run_id,
			      struct error *err)
{
	scoped_map struct map known = { 0 };
	for (int side = 0; side < SIDE_COUNT; side++)
		array_each(sample, &pair->groups[side]->samples) {
			scoped_result struct result result = { 0 };
			if (sample->status != STATUS_CRASHED)
				continue;
			if (db_load_result(db, sample->run_id, WITHOUT_LEDGER, &result, err) < 0)
				return -1;
			array_each(crash, &result.crashes) {
				const char *signature = crash->backtrace ? crash->signature : NULL;
				if (signature && side == SIDE_A)
					map_put(&known, signature, strlen(signature))->value =
						sample;
				else if (signature && known.count &&
					 !map_get(&known, signature, strlen(signature)))
					*run_id = sample->run_id;
			}
		}
	return 0;
}

static int compare_status(struct db *db, struct pair *pair, enum status status, const char *verb,
			  struct error *err)
{
	struct tally a = tally_status(pair->groups[SIDE_A], status);
	struct tally b = tally_status(pair->groups[SIDE_B], status);
	scoped_result struct result result = { 0 };
	int64_t elsewhere_id = UNKNOWN;
	if (a.unexpected && !b.count && b.runs && pair->groups[SIDE_B]->counted)
		add_trouble(pair, false, a.run_id,
			    xasprintf("A %s in %zu of %zu runs, and B in none of %zu.", verb,
				      a.count, a.runs, b.runs));
	if (!b.unexpected)
		return 0;
	if (status == STATUS_CRASHED && find_new_signature(db, pair, &elsewhere_id, err) < 0)
		return -1;
	bool moved = elsewhere_id != UNKNOWN;
	if (db_load_result(db, moved ? elsewhere_id : b.run_id, WITHOUT_LEDGER, &result, err) < 0)
		return -1;
	bool is_new = moved || (a.runs && !a.count) || (b.count == b.runs && a.count < a.runs);
	add_trouble(pair, is_new, result.run_id,
		    xasprintf("B %s in %zu of %zu runs, and A in %zu of %zu%s%s%s.", verb, b.count,
			      b.runs, a.count, a.runs, moved ? ", but not in this place" : "",
			      result.reason ? ": " : "", text_or_empty(result.reason)));
	return 0;
}

struct checksum {
	char *text; /* NULL unless every run that counts gave this one. */
	int64_t run_id;
};

static int find_checksum(struct db *db, const struct group *group, struct checksum *checksum,
			 struct error *err)
{
	array_each(sample, &group->samples) {
		scoped_result struct result result = { 0 };
		if (!sample->counts)
			continue;
		if (db_load_result(db, sample->run_id, WITHOUT_LEDGER, &result, err) < 0)
			return -1;
		if (!result.checksum ||
		    (checksum->text && strcasecmp(checksum->text, result.checksum) != 0)) {
			free(take(checksum->text));
			break;
		}
		if (!checksum->text)
			*checksum = (struct checksum){ xstrdup(result.checksum), sample->run_id };
	}
	return 0;
}

/* Other parameters may well ask for other data, so only the very same case has to agree. */
static int compare_checksums(struct db *db, struct pair *pair, struct error *err)
{
	const struct group *first = pair->groups[SIDE_A], *second = pair->groups[SIDE_B];
	struct checksum a = { 0 }, b = { 0 };
	int outcome =
		find_checksum(db, first, &a, err) < 0 ? -1 : find_checksum(db, second, &b, err);
	bool same_work = text_equal(first->case_name, second->case_name) &&
			 text_equal(first->params, second->params);
	if (outcome == 0 && a.text && b.text && strcasecmp(a.text, b.text) != 0)
		add_trouble(pair, same_work, b.run_id,
			    xasprintf("B's checksum is %s and A's %s, so they read different data.",
				      b.text, a.text));
	free(a.text);
	free(b.text);
	return outcome;
}

static void compare_phases(struct pair *pair, const struct result typical[SIDE_COUNT])
{
	const char *a = typical[SIDE_A].measure, *b = typical[SIDE_B].measure;
	if (text_equal(a, b))
		return;
	add_trouble(
		pair, false, typical[SIDE_B].run_id,
		xasprintf(
			"A measured %s%s and B %s%s, so their figures may not cover the same work.",
			a ? "phase " : "the whole run", text_or_empty(a),
			b ? "phase " : "the whole run", text_or_empty(b)));
}

int find_trouble(struct db *db, struct pair *pair, const struct result typical[SIDE_COUNT],
		 struct error *err)
{
	compare_phases(pair, typical);
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		if (compare_status(db, pair, kinds[i].status, kinds[i].verb, err) < 0)
			return -1;
	return compare_checksums(db, pair, err);
}
