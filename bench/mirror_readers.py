"""The scripts that bench/mirror-distance times: mirror_readers.py make FOLDER, or READER URL."""

import sys
import zlib
from typing import Any

import numpy


def make(folder: str) -> None:
    import h5py
    import zarr

    data = numpy.random.default_rng(1).integers(0, 1 << 16, (16, 256, 1024), dtype="u2")
    with h5py.File(f"{folder}/cube.h5", "w") as file:
        file.create_dataset("data", data=data, chunks=(1, 64, 512))
    options = {} if zarr.__version__ < "3" else {"zarr_format": 2}
    path = f"{folder}/cube.zarr"
    array = zarr.open(path, mode="w", shape=data.shape, chunks=(1, 64, 512), dtype="u2", **options)
    array[:] = data


def read(reader: str, url: str) -> None:
    import aiohttp  # noqa: F401  (Imports are not what is timed.)
    import fsspec
    import fsspec.implementations.http

    import netbench

    library: Any = __import__(reader)
    with netbench.phase("read"):
        if reader == "h5py":
            remote = fsspec.open(f"{url}/signed/cube.h5", block_size=1 << 18).open()
            planes = library.File(remote)["data"][::4, :64]
        elif reader == "zarr":
            array = library.open_array(f"{url}/cube.zarr", mode="r")
            planes = numpy.array([array[i] for i in range(0, 16, 3)])
        else:
            array = library.open({"driver": "zarr", "kvstore": f"{url}/cube.zarr/"}).result()
            planes = numpy.array([array[i, :64, :512].read().result() for i in range(16)])
    netbench.checksum(f"{zlib.crc32(planes.tobytes()):08x}")


if sys.argv[1] == "make":
    make(sys.argv[2])
else:
    read(sys.argv[1], sys.argv[2])
