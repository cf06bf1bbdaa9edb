"""Usage: probe_arrays.py h5py|zarr [make]

For bench/probe. Reads 512 chunks of 64 KiB, and prints the seconds of the quickest pass.
"""

import sys
import timeit

import h5py
import numpy
import zarr

SHAPE, CHUNKS = (64, 512, 512), (2, 128, 128)

if sys.argv[2:] == ["make"]:
    values = numpy.random.default_rng(1).integers(0, 100, SHAPE, dtype="u2")
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=values, chunks=CHUNKS)
    zarr.open("a.zarr", mode="w", shape=SHAPE, chunks=CHUNKS, dtype="u2")[:] = values
else:
    array = h5py.File("a.h5")["x"] if sys.argv[1] == "h5py" else zarr.open("a.zarr", mode="r")
    print(min(timeit.repeat(lambda: array[:], number=1, repeat=10)))
