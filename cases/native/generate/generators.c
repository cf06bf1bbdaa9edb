#include "cases/native/generate/generator.h"

extern const struct generator generator_bytes, generator_zarr2, generator_zarr3, generator_mdio;

const struct generator *const generators[] = { &generator_bytes, &generator_zarr2, &generator_zarr3,
					       &generator_mdio, NULL };
