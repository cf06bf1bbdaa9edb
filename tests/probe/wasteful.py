"""Usage: wasteful.py SCENE [ARGUMENT]. Reads or writes in a way that a rule should find."""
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


def write_frames(dataset, at_once):
    import numpy

    frames = numpy.random.default_rng(1).integers(0, 50, (16, 256, 256), dtype="u2")
    with netbench.phase("write"):
        for i in range(0, 16, int(at_once)):
            dataset()[i:i + int(at_once)] = frames[i:i + int(at_once)]


def write_hdf5(at_once):
    import h5py

    with h5py.File("out.h5", "w") as file:
        file.create_dataset("x", (16, 256, 256), "u2", chunks=(16, 256, 256), compression=1)
        write_frames(lambda: file["x"], at_once)


def write_zarr(at_once):
    import zarr

    array = zarr.open("out.zarr", "w", shape=(16, 256, 256), chunks=(16, 256, 256), dtype="u2",
                      compressor=zarr.Zlib())
    write_frames(lambda: array, at_once)


def absent_files():
    with netbench.phase("read"):
        for i in range(200):
            os.path.exists(f"sparse.zarr/0.{i}")


globals()[sys.argv[1]](*sys.argv[2:])
