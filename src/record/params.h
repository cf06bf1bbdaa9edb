/* A run's parameters, which are kept as the text of a JSON object with sorted keys. */
#pragma once

#include "base/memory.h"

#define PARAM_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* The caller frees what these return. */
char *params_value(const char *params, const char *key); /* As typed after --param; or NULL. */
char *params_label(const char *params) NEVER_NULL;	 /* concurrency=8 reader=zarr */
char *params_without(const char *params, const char *key) NEVER_NULL;
char *params_common(const char *params, const char *other) NEVER_NULL; /* Those equal in both. */
/* A case with its parameters: "read concurrency=8". */
char *params_case_label(const char *case_name, const char *params) NEVER_NULL;
