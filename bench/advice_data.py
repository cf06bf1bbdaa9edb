"""Writes the data that the scenes of bench/advice read, into the folder that is named."""
import os
import shutil
import sys

import h5py
import netCDF4
import numpy
import rasterio
import xarray
import zarr

os.makedirs(sys.argv[1])
os.chdir(sys.argv[1])
random = numpy.random.default_rng(0)
image = random.integers(0, 256, (2048, 2048), "u2")

with h5py.File("groups.h5", "w") as file:
    for i in range(20):
        file.create_group(f"unit{i}")["times"] = image[i, :100]
with h5py.File("series.h5", "w") as file:
    for i in range(8):
        file.create_group(f"series{i}")["data"] = image[:512]
with h5py.File("chunk.h5", "w") as file:
    file.create_dataset("data", data=numpy.tile(image[:4] % 4, (64, 12)), chunks=(256, 24576),
                        compression="gzip", compression_opts=1)
with netCDF4.Dataset("months.nc", "w") as file:
    file.createDimension("time", 48)
    file.createDimension("x", 2048)
    file.createVariable("data", "u2", ("time", "x"), chunksizes=(1, 2048))[:] = image[:48]
with netCDF4.Dataset("fields.nc", "w") as file:
    shape = {"time": 60, "y": 512, "x": 2048}
    for name, size in shape.items():
        file.createDimension(name, size)
    file.createVariable("data", "u2", tuple(shape), chunksizes=(1, 512, 2048))[:] = image[:512]

zarr.create_array("rows.zarr", data=image[:48], chunks=(1, 2048))
zarr.create_array("tiles.zarr", data=image[:512], chunks=(512, 2048))
zarr.create_array("shards.zarr", data=image[:64], chunks=(1, 2048), shards=(64, 2048))
variables = {f"v{i}": (f"x{i}", image[i]) for i in range(40)}
xarray.Dataset(variables).to_zarr("plain.zarr", zarr_format=2, consolidated=False)
shutil.copytree("plain.zarr", "consolidated.zarr")
zarr.consolidate_metadata("consolidated.zarr")

with rasterio.open("strips.tif", "w", "GTiff", 2048, 512, 1, dtype="uint16",
                   blockysize=1) as file:
    file.write(image[:512], 1)
for i in range(16):
    os.makedirs(f"days/{i}")
    os.link("strips.tif", f"days/{i}/a.tif")
