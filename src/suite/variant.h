/* One case with one combination of its parameters. */
#pragma once

#include "suite/suite.h"

#define MOST_VARIANTS 100000

struct variant {
	const struct suite *suite;
	const cJSON *node; /* The case. */
	cJSON *values;	   /* Each parameter's value, or the name of a named one; keys sorted. */
	const cJSON *overrides;
};

struct variant_list {
	struct variant *items;
	size_t count, capacity;
};
void variant_list_free(struct variant_list *variants);

/*
 * From --param's KEY=VALUE words to an object of lists, which the caller frees. NULL with err set.
 */
cJSON *overrides_parse(const struct strlist *words, struct error *err);
bool values_are_same(const cJSON *a, const cJSON *b); /* As 1 and "1" are. */
/* Whether the case declares or mentions this parameter. */
bool case_uses_param(const struct suite *suite, const cJSON *node, const char *key);

/* Appends every combination of the case. `overrides` may be NULL, and must outlive the variants. */
int variants_add(struct variant_list *variants, const struct suite *suite, const cJSON *node,
		 const cJSON *overrides, struct error *err);

/* The object of named values that the case or its suite gives for this parameter, or NULL. */
const cJSON *case_named_values(const struct suite *suite, const cJSON *node, const char *key);
bool named_value_is_default(const cJSON *value);

/* The parameters as they are stored: JSON, without secrets. The caller frees it. */
char *variant_params(const struct variant *variant);
/* Whether the value came from the command line alone, and so holds no placeholder. */
bool variant_value_is_literal(const struct variant *variant, const cJSON *value);
