"""Usage: wasteful.py SCENE. Reads in a way that a rule should find."""
import os
import sys

import netbench


def small_reads():
    with open("run42.h5", "rb", buffering=0) as file, netbench.phase("read"):
        while file.read(16):
            pass


def one_value_of_each_chunk():
    import h5py
    import numpy

    with h5py.File("cube.h5", "w") as file:
        values = numpy.random.default_rng(1).integers(0, 1000, (32, 512, 512), dtype="u2")
        file.create_dataset("x", data=values, chunks=(1, 512, 512), compression=1)
    with h5py.File("cube.h5") as file, netbench.phase("read"):
        netbench.metric("useful_bytes", file["x"][:, 5, 5].nbytes)


def absent_files():
    with netbench.phase("read"):
        for i in range(200):
            os.path.exists(f"sparse.zarr/0.{i}")


globals()[sys.argv[1]]()
