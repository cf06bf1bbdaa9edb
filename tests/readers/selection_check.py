"""Seeded random slices of an HDF5 file, by each of the drivers' ways, against NumPy."""

import random
import sys
import zlib

import h5py
import numpy

from netbench_readers.__main__ import main


def random_slice(shape):
    words = []
    for size in shape:
        start = random.randrange(size)
        stop, step = random.randint(start + 1, size + 2), random.randint(1, 5)
        words.append(random.choice([f"{start}", f"{start - size}", ":", f"{start}:{stop}:{step}"]))
    return ",".join(words[: random.randint(1, len(words))])


def print_expected(data, text, way):
    part = numpy.ascontiguousarray(eval(f"data[{text}]"), "<i2")
    if "chunks" in way:
        print(f"sum64={int(part.view('<u2').sum()):016x}", file=sys.stderr)
    else:
        print(f"crc32={zlib.crc32(part.tobytes()):08x}", file=sys.stderr)


random.seed(1)
data = numpy.random.default_rng(1).integers(-999, 999, (11, 9, 7)).astype(">i2")
data[8:] = 5
with h5py.File("ragged.h5", "w") as file:
    dataset = file.create_dataset(
        "data", data.shape, data.dtype, chunks=(4, 4, 3), compression=1, shuffle=True, fillvalue=5
    )
    dataset[:8] = data[:8]  # The last chunks are never written.

ways = ["--method=library", "--mode=chunks", "--threads=3", "--batch=3"] * 15
ways += ["--processes=2"] * 4
for way in ways:
    text = random_slice(data.shape)
    print_expected(data, text, way)
    text = random.choice(["{}", "[{}]", "{},"]).format(text)
    sys.argv[1:] = ["h5py", "ragged.h5", "--dataset=data", f"--slice={text}", way]
    assert main() == 0
