/* Placeholders: {parameter}, {parameter.field}, {env:NAME} and the built-in ones. */
#pragma once

#include "suite/variant.h"

/* The built-in placeholders that are known only when a run is about to start. */
struct places {
	const char *origin, *data, *scratch, *shared; /* A NULL leaves its placeholder as it is. */
	bool used_origin, used_data;		      /* Set by expanding. */
};

/* A copy of a node of the variant's suite, expanded; the caller frees it. NULL with err set. */
cJSON *expand(const struct variant *variant, const cJSON *node, struct places *places,
	      struct error *err);
