#include "cases/native/formats/format.h"

const struct format format_zarr = { "zarr", ".zarr .mdio", "a later version" };
