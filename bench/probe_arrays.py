"""Usage: probe_arrays.py make | probe_arrays.py h5py|zarr first|second

For bench/probe. Reads a local array of 512 chunks of 64 KiB again and again, and prints the seconds
of each pass. Two of these take turns on one core, through the FIFOs ./first and ./second, so that
a slow spell of the machine meets both alike.
"""

import os
import sys
import time

import h5py
import numpy
import zarr

SHAPE, CHUNKS = (64, 512, 512), (2, 128, 128)
PASSES = 60


def make() -> None:
    values = numpy.random.default_rng(1).integers(0, 100, SHAPE, dtype="u2")
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("x", data=values, chunks=CHUNKS)
    zarr.open("a.zarr", mode="w", shape=SHAPE, chunks=CHUNKS, dtype="u2")[:] = values


def take_turns(reader: str, side: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    array = h5py.File("a.h5")["x"] if reader == "h5py" else zarr.open("a.zarr", mode="r")
    mine = os.open(side, os.O_RDWR)
    theirs = os.open("second" if side == "first" else "first", os.O_WRONLY)
    if side == "second":
        os.write(theirs, b".")
    for _ in range(PASSES):
        os.read(mine, 1)
        start = time.perf_counter()
        array[:]
        print(time.perf_counter() - start)
        os.write(theirs, b".")
    if side == "first":  # The other's last turn needs somebody to pass to.
        os.read(mine, 1)


if sys.argv[1] == "make":
    make()
else:
    take_turns(sys.argv[1], sys.argv[2])
