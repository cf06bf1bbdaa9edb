"""Usage: read_with.py READER make|read. Keeps its data under ./arrays, and uses no marks."""
import os
import sys

import numpy

READER, ACTION = sys.argv[1:3]
VALUES = (numpy.arange(1 << 18, dtype="f8") ** 1.5).reshape(512, 512)
MAKES = ACTION == "make"


def with_h5py():
    import h5py

    with h5py.File("arrays/a.h5", "w" if MAKES else "r") as file:
        if MAKES:
            file.create_dataset("x", data=VALUES, chunks=(64, 128), compression="gzip")
        return file["x"][100:400, 200]


def with_zarr():
    import zarr

    if MAKES:
        array = zarr.open("arrays/a.zarr", mode="w", shape=(512, 512), chunks=(64, 128), dtype="f8")
        array[:] = VALUES
    return zarr.open("arrays/a.zarr", mode="r")[100:400, 200]


def with_tensorstore():
    import tensorstore

    spec = {"driver": "zarr3", "kvstore": {"driver": "file", "path": "arrays/t.zarr"}}
    if MAKES:
        shards = tensorstore.ChunkLayout(write_chunk_shape=[256, 256], read_chunk_shape=[64, 64])
        layout = {"shape": VALUES.shape, "dtype": "float64", "chunk_layout": shards}
        tensorstore.open(spec, create=True, **layout).result().write(VALUES).result()
    return tensorstore.open(spec).result()[100:400, 200].read().result()


def with_fromfile():
    if MAKES:
        VALUES.tofile("arrays/a.bin")
    values = numpy.fromfile("arrays/a.bin", count=300 * 512 - 1, offset=(100 * 512 + 200) * 8)
    return values[::512]


os.makedirs("arrays", exist_ok=True)
assert (globals()["with_" + READER]() == VALUES[100:400, 200]).all()
