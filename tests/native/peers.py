"""Compares the reader and the generator with other people's. Usage: peers.py TEST [URL]"""
import json
import math
import random
import subprocess
import sys
import zlib

import numcodecs
import numpy
import zarr

rng = random.Random(1)
TYPES = "|b1 |i1 |u1 <i2 >u2 <i4 >i4 <u8 >i8 <f2 >f2 <f4 >f4 <f8 >c8 <c16".split()


def netbench(*words):
    done = subprocess.run(["netbench", *words], capture_output=True, text=True)
    assert done.returncode == 0, (words, done.stderr)
    return done.stdout.split()[-1]


def check(where, expected, *options):
    expected = numpy.asarray(expected)
    items = numpy.ascontiguousarray(expected.astype(expected.dtype.newbyteorder("<"))).ravel()
    if rng.random() < 0.25:
        words = numpy.frombuffer(items.tobytes(), f"u{math.gcd(items.itemsize, 8)}")
        wanted, options = f"sum64={int(words.sum(dtype='u8')):016x}", (*options, "--mode=chunks")
    else:
        wanted = f"crc32={zlib.crc32(items.tobytes()):08x}"
    assert netbench("read", where, *options) == wanted, (where, options)


def random_index(size):
    if rng.random() < 0.2:
        return rng.randrange(-size, size)
    start, stop = (rng.choice([None, rng.randrange(-size, size)]) for _ in range(2))
    return slice(start, stop, rng.choice([None, None, 2, 5, -1, -3]))


def spell(index):
    if isinstance(index, int):
        return str(index)
    return ":".join("" if n is None else str(n) for n in (index.start, index.stop, index.step))


def check_slices(name, whole):
    """From disk and from the server given as the second argument."""
    for where in name, f"{sys.argv[2]}/{name}":
        key = tuple(random_index(size) for size in whole.shape[:rng.randint(0, whole.ndim)])
        check(where, whole[key], "--slice", ",".join(map(spell, key)),
              "--concurrency", str(rng.choice([1, 3, 16])))


def fill_partly(array, number):
    """Leaves some chunks missing."""
    values = numpy.random.default_rng(number).integers(0, 120, array.shape).astype(array.dtype)
    part = tuple(slice(rng.randrange(size // 2 + 1), None) for size in array.shape)
    array[part] = values[part]


def read_v2():
    compressors = [None, None, numcodecs.Blosc("zstd", 1, 2), numcodecs.Zstd(), numcodecs.GZip(),
                   numcodecs.Zlib(), numcodecs.LZ4()]
    for number, dtype in enumerate(map(numpy.dtype, TYPES * 2)):
        shape = [rng.randint(1, 14) for _ in range(number % 5)]
        filters = [numcodecs.Delta(dtype)] if dtype.kind in "iu" and number % 3 else []
        filters += [numcodecs.Shuffle(dtype.itemsize)] if number % 4 == 1 else []
        array = zarr.open(f"a{number}", "w", shape=shape, dtype=dtype, order=rng.choice("CF"),
                          chunks=[rng.randint(2, 7) for _ in shape], filters=filters or None,
                          fill_value={"f": rng.choice([numpy.nan, -0.1]), "c": 1 - 2j,
                                      "u": 256**dtype.itemsize - 2}.get(dtype.kind, 1),
                          compressor=compressors[number % len(compressors)],
                          dimension_separator=rng.choice("./"))
        fill_partly(array, number)
        check_slices(f"a{number}", numpy.asarray(array[...], dtype))
    values = numpy.random.default_rng(0).normal(size=(7, 330, 230))
    special = {  # The first two have chunks that are read in several slabs.
        "big-c": (values, dict(chunks=(3, 300, 200), compressor=None)),
        "big-f": (values, dict(chunks=(3, 300, 200), compressor=None, order="F")),
        "zfp": (values[0], dict(chunks=(50, 70), compressor=numcodecs.ZFPY(tolerance=0.01))),
        "delta": (values[0].astype("f4"), dict(filters=[numcodecs.Delta("f4")])),
        "narrow": (values[0].astype("i8"), dict(filters=[numcodecs.Delta("i8", "i1")])),
        "record": (numpy.array([(1, b"ab"), (2, b"c")], "<i4,S3"), {}),
    }
    for name, (data, settings) in special.items():
        whole = zarr.array(data, store=name, **settings)[...]
        check(name, whole)
        check_slices(name, whole)


def read_v3():
    codecs = zarr.codecs
    compressors = [[], [codecs.ZstdCodec()], [codecs.GzipCodec(), codecs.Crc32cCodec()],
                   [codecs.BloscCodec()], [codecs.Crc32cCodec()]]
    for number, dtype in enumerate(numpy.dtype(code).newbyteorder("=") for code in TYPES):
        shape = [rng.randint(1, 20) for _ in range(1 + number % 3)]
        chunks = [rng.randint(1, 4) for _ in shape]
        shards = {"shape": [n * rng.randint(1, 3) for n in chunks],
                  "index_location": rng.choice(["start", "end"])}
        array = zarr.create_array(
            f"a{number}", shape=shape, chunks=chunks, dtype=dtype, fill_value=1,
            shards=shards if number % 4 else None, compressors=compressors[number % 5],
            filters=[codecs.TransposeCodec(order=rng.sample(range(len(shape)), len(shape)))],
            serializer=codecs.BytesCodec(endian=rng.choice(["little", "big"])),
            chunk_key_encoding={"name": rng.choice(["default", "v2"]),
                                "separator": rng.choice("./")})
        fill_partly(array, number)
        check_slices(f"a{number}", array[...])


def hdf5_filters():
    """Puts chunks that others encoded in a Zarr array, the shortest way to the codecs."""
    import bitshuffle
    import h5py
    for dtype, count in ("u1", 20_003), ("u2", 7), ("u4", 5_555), ("u8", 3_000), ("S3", 4_100):
        size = numpy.dtype(dtype).itemsize * count
        data = numpy.frombuffer(rng.randbytes(size), dtype)
        with h5py.File("checked.h5", "w") as file:
            checked = file.create_dataset("a", data=data, chunks=(count,), fletcher32=True)
            chunks = {"fletcher32": checked.id.read_direct_chunk((0,))[1]}
        chunks["bitshuffle"] = (size.to_bytes(8, "big") + (1000 * data.itemsize).to_bytes(4, "big")
                                + bitshuffle.compress_lz4(data.copy(), 1000).tobytes())
        for codec, chunk in chunks.items():
            store = zarr.open(codec, "w", shape=count, chunks=count, dtype=dtype).store
            store[".zarray"] = json.dumps(
                json.loads(store[".zarray"]) | {"compressor": {"id": codec}}).encode()
            store["0"] = chunk
            check(codec, data)


def generated(form, names, **more):
    specs = {name: {"format": form, "shape": [9, 21, 18], "chunks": [4, 8, 8], "codec": name,
                    "dtype": "float32" if name == "zfp" else TYPES[(5 * i + 3) % 16], **more}
             for i, name in enumerate(names.split())}
    folder = netbench("generate", "--data", json.dumps(specs))
    return [f"{folder}/{name}" for name in specs]


def write_v2():
    for path in generated("zarr2", "none zstd blosc blosc-lz4 gzip zlib lz4 zfp"):
        check(path, zarr.open(path, mode="r")[...])
    exact, lossy = generated("mdio", "none zfp", zarr_format=2, dtype="float32", tolerance=0.01)
    volume = zarr.open_consolidated(lossy, mode="r")
    check(lossy, volume["amplitude"][...])
    error = abs(volume["amplitude"][...] - zarr.open(exact, mode="r")["amplitude"][...]).max()
    assert 0 < error <= 0.01
    assert list(volume["crossline"]) == list(range(1, 22)) and volume["trace_mask"][...].all()


def write_v3():
    import tensorstore
    names = "none zstd blosc gzip"
    volume, = generated("mdio", "blosc", dtype="float32")
    check(volume, zarr.open_group(volume, mode="r")["amplitude"][...])
    for path in [*generated("zarr3", names), *generated("zarr3", names, shards=[8, 16, 8]),
                 f"{volume}/cdp_y"]:
        check(path, zarr.open_array(path, mode="r")[...])
        store = tensorstore.open({"driver": "zarr3", "kvstore": f"file://{path}/"}).result()
        check(path, store.read().result())
    for path in generated("zarr3", "zlib lz4"):
        check(path, zarr.open_array(path, mode="r")[...])


globals()[sys.argv[1]]()
