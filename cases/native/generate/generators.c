#include "cases/native/generate/generator.h"

extern const struct generator generator_bytes, generator_zarr2, generator_zarr3, generator_mdio;
extern const struct generator generator_hdf5, generator_nwb, generator_lindi, generator_nwb_zarr;

const struct generator *const generators[] = {
	&generator_bytes, &generator_zarr2,    &generator_zarr3,
	&generator_mdio,  &generator_hdf5,     &generator_nwb,
	&generator_lindi, &generator_nwb_zarr, NULL
};
