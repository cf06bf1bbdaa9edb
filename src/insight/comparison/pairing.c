/* Which group of A is held against which of B. */
#include "base/json.h"
#include "base/text.h"
#include "insight/comparison/steps.h"

/* Each round pairs what is left, by less than the round before. */
enum round { BY_EVERYTHING, ANY_MACHINE, ANY_SIDE_PARAMS, ANY_SUITE, ANY_CASE };

struct pairing {
	const struct summary *sides;
	/* A parameter's name leads to non-NULL if some value of it is on both sides. */
	struct map shared_params;
	const struct group **partners[SIDE_COUNT]; /* By a group's index. */
};

static void share_params(struct pairing *pairing)
{
	scoped_map struct map seen = { 0 };
	for (int side = 0; side < SIDE_COUNT; side++)
		array_each(group, &pairing->sides[side].groups) {
			scoped_json cJSON *params = cJSON_Parse(group->params);
			const cJSON *param;
			cJSON_ArrayForEach(param, params) {
				scoped_free char *value = json_as_text(param);
				const char *name = text_or_empty(param->string);
				scoped_free char *key = xasprintf("%s=%s", name, value);
				if (side == SIDE_A)
					map_put(&seen, key, strlen(key))->value = group;
				else if (map_get(&seen, key, strlen(key)))
					map_put(&pairing->shared_params, name, strlen(name))
						->value = group;
			}
		}
}

/* A parameter with no value in common, as `reader` in b3:reader=x b3:reader=y, is the question. */
static char *key_of(const struct pairing *pairing, const struct group *group, enum round round)
{
	struct buffer key = { 0 };
	scoped_json cJSON *params = cJSON_Parse(group->params);
	const cJSON *param;
	json_add_string(&key, round < ANY_MACHINE && group->machine ? group->machine : "");
	json_add_string(&key, round < ANY_SUITE && group->suite ? group->suite : "");
	json_add_string(&key, round < ANY_CASE ? group->case_name : "");
	cJSON_ArrayForEach(param, params) {
		const char *name = text_or_empty(param->string);
		if (round >= ANY_SIDE_PARAMS &&
		    !map_get(&pairing->shared_params, name, strlen(name)))
			continue;
		scoped_free char *value = json_as_text(param);
		json_add_string(&key, name);
		json_add_string(&key, value);
	}
	return buffer_take(&key);
}

/* A key that several groups of a side share leads to NULL: pairing them would be a guess. */
static void index_side(const struct pairing *pairing, int side, enum round round, struct map *index)
{
	const struct summary *summary = &pairing->sides[side];
	array_each(group, &summary->groups) {
		if (pairing->partners[side][group - summary->groups.items])
			continue;
		scoped_free char *key = key_of(pairing, group, round);
		size_t count = index->count;
		struct map_entry *entry = map_put(index, key, strlen(key));
		entry->value = index->count > count ? group : NULL;
	}
}

static void pair_round(struct pairing *pairing, enum round round)
{
	scoped_map struct map of_a = { 0 }, of_b = { 0 };
	index_side(pairing, SIDE_A, round, &of_a);
	index_side(pairing, SIDE_B, round, &of_b);
	for (struct map_entry *entry = NULL; (entry = map_next(&of_a, entry));) {
		const struct group *a = entry->value,
				   *b = map_get(&of_b, entry->key, entry->key_bytes);
		if (!a || !b)
			continue;
		pairing->partners[SIDE_A][a - pairing->sides[SIDE_A].groups.items] = b;
		pairing->partners[SIDE_B][b - pairing->sides[SIDE_B].groups.items] = a;
	}
}

void pair_groups(struct comparison *comparison, bool across_cases)
{
	struct pairing pairing = { .sides = comparison->sides };
	for (int side = 0; side < SIDE_COUNT; side++)
		pairing.partners[side] =
			xcalloc(comparison->sides[side].groups.count, sizeof(struct group *));
	share_params(&pairing);
	for (enum round round = 0; round <= (across_cases ? ANY_CASE : ANY_SUITE); round++)
		pair_round(&pairing, round);
	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct summary *summary = &comparison->sides[side];
		array_each(group, &summary->groups) {
			const struct group *partner =
				pairing.partners[side][group - summary->groups.items];
			if (!partner)
				*array_push(&comparison->unpaired[side]) = group;
			else if (side == SIDE_A)
				*array_push(&comparison->pairs) =
					(struct pair){ { group, partner } };
		}
		free(pairing.partners[side]);
	}
	map_free(&pairing.shared_params);
}
