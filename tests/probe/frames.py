"""Usage: frames.py make | CACHE_BYTES. Reads 32 frames, one at a time, from one chunk of 4 MiB."""
import sys

import h5py
import numpy

if sys.argv[1] == "make":
    with h5py.File("run42.h5", "w") as file:
        frames = numpy.random.default_rng(1).poisson(50, (32, 256, 256)).astype("u2")
        file.create_dataset("frames", data=frames, chunks=frames.shape, compression=1)
else:
    with h5py.File("run42.h5", rdcc_nbytes=int(sys.argv[1])) as file:
        frames = file["frames"]
        print(sum(int(frames[i].sum()) for i in range(32)))
