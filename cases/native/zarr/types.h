/* Data types and fill values as Zarr's metadata spells them. */
#pragma once

#include "base/json.h"
#include "cases/native/array/array.h"

/* Takes either version's spelling. A record of little-endian fields counts as plain bytes. */
int zarr_parse_dtype(const cJSON *json, struct dtype *dtype, struct error *err);

/* Writes one little-endian item to `item`, which holds zeros. */
int zarr_parse_fill(const cJSON *json, struct dtype dtype, uint8_t *item, struct error *err);

/* A list of whole numbers, 0 or more; `key` is for the message. */
int zarr_parse_shape(const cJSON *object, const char *key, struct shape *shape, struct error *err);
