#include "cases/native/generate/generator.h"

const struct generator generator_zarr2 = { "zarr2", .package = "a later version" };
const struct generator generator_zarr3 = { "zarr3", .package = "a later version" };
const struct generator generator_mdio = { "mdio", .package = "a later version" };
