/* From what the user asked for to the runs to make, in order. */
#pragma once

#include "suite/settings.h"

#define MOST_RUNS 1000000

/* The command line's part in a plan; each option wins over the suites. */
struct plan_options {
	const char *name; /* Of a command given after "--". */
	struct strlist params, budgets;
	struct strlist origin;	   /* Keys of the origin, as KEY=VALUE. */
	struct strlist conditions; /* The options that change how runs are measured; only stored. */
	const char *measure, *shard;
	int64_t repeat, warmup, memory_limit_bytes; /* UNKNOWN where not given. */
	double timeout_s;			    /* NAN where not given. */
};
#define PLAN_OPTIONS_DEFAULT                                   \
	((struct plan_options){ .repeat = UNKNOWN,             \
				.warmup = UNKNOWN,             \
				.memory_limit_bytes = UNKNOWN, \
				.timeout_s = NAN })

struct step {
	uint32_t variant;
	uint32_t repeat; /* From 1. */
};

struct plan {	       /* All zeros is empty; free it even after an error. */
	cJSON *source; /* The suites' texts and the options: see plan_to_json. */
	struct plan_options options;
	struct suite_list suites;
	cJSON *overrides; /* Each case's share of --param, for its variants to point at. */
	int64_t left_out; /* Chosen cases that lack a value which --param gives. */
	struct variant_list variants;
	ARRAY(struct step) steps; /* This shard's, with repeats interleaved; no warm-ups. */
};

/* Every variant is checked, so that a mistake shows before anything runs. */
int plan_make(struct plan *plan, const struct strlist *targets, const struct strlist *command,
	      const struct plan_options *options, struct error *err);
void plan_free(struct plan *plan);
#define scoped_plan __attribute__((cleanup(plan_free)))

/* All that is needed to make the plan again, less its secrets. The caller frees it. */
char *plan_to_json(const struct plan *plan);
/* Whether `json` is this plan. One that was stored without conditions goes with any. */
bool plan_is_stored_as(const struct plan *plan, const char *json);
/* Appends a stored plan's conditions; false if it is from before they were stored. */
bool plan_stored_conditions(const char *json, struct strlist *conditions);
/* `params` (KEY=VALUE) take the place of the stored ones with those keys. */
int plan_from_json(struct plan *plan, const char *json, const struct strlist *params,
		   struct error *err);

/* As settings_read, with the options applied. */
int plan_settings(const struct plan *plan, const struct variant *variant, struct places places,
		  struct case_settings *settings, struct error *err);
/* Fails, naming the value, if the variant needs something that was redacted when it was stored. */
int plan_check_complete(const struct plan *plan, const struct variant *variant, struct error *err);

/* Fills the suite, case_name and params of a result. */
void variant_identify(const struct variant *variant, struct result *result);
/* The variant that made this stored run, or NULL with err set. */
const struct variant *plan_find_variant(const struct plan *plan, const struct result *result,
					struct error *err);
