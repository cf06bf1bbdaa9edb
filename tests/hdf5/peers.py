"""Files made, and answers given, by h5py, fsspec, kerchunk, LINDI and pynwb.

Usage: peers.py FUNCTION [ARGUMENT]...
Functions that make files print what a reader must find in them, a line each: FILE DATASET CRC.
"""
import base64
import io
import json
import os
import random
import socket
import subprocess
import sys
import tarfile
import zlib

import h5py
import numpy as np

READ = os.environ.get("BUILD", "build") + "/netbench-read"
RANDOM = np.random.default_rng(1)


def crc(array):
    array = np.asarray(array)
    return f"{zlib.crc32(array.astype(array.dtype.newbyteorder('<')).tobytes()):08x}"


def numbers(shape, dtype="<i4"):
    return RANDOM.integers(0, 100, shape).astype(dtype)


def tell(path, index=None):
    """Every dataset of fixed-size items that is not a record."""
    def visit(name, item):
        if isinstance(item, h5py.Dataset) and item.dtype.kind not in "OV":
            print(index or path, name, crc(item[()]))
    with h5py.File(path) as file:
        file.visititems(visit)


def fill_common(file):
    """What LINDI and kerchunk can both index."""
    options = {"data": numbers((50, 70)), "chunks": (16, 32)}
    file.create_dataset("gzip", compression="gzip", shuffle=True, **options)
    file.create_dataset("chunked", **options)
    file.create_dataset("big_endian", data=numbers((50, 70), ">f8"), chunks=(9, 70))
    file["group/contiguous"] = numbers((300, 11), "<u2")
    file["group/small"] = numbers(5, "u1")
    file["group/scalar"] = 2.5
    file.create_dataset("sparse", (60, 60), "<i2", chunks=(20, 20), fillvalue=-7)[25, 45] = 1


def write_common(path="common.h5"):
    with h5py.File(path, "w") as file:
        fill_common(file)


def write_assorted():
    import bitshuffle.h5
    with h5py.File("assorted.h5", "w", userblock_size=512) as file:
        fill_common(file)
        options = {"data": numbers((50, 70)), "chunks": (16, 32)}
        file.create_dataset("fletcher32", fletcher32=True, compression="gzip", **options)
        file.create_dataset("bitshuffle", compression=bitshuffle.h5.H5FILTER,
                            compression_opts=(0, bitshuffle.h5.H5_COMPRESS_LZ4), **options)
        skipped = file.create_dataset("skipped", compression="gzip", **options)
        skipped.id.write_direct_chunk((16, 0), numbers((16, 32)).tobytes(), filter_mask=1)
        file.create_dataset("unwritten", (40, 40), ">f4", fillvalue=1.5)
        file.create_dataset("unwritten_chunks", (40, 40), "<i8", chunks=(7, 7), fillvalue=3)
        file.create_dataset("empty", (0, 3), "<i4")
        file["kinds/bool"] = numbers(2000) > 50
        file["kinds/complex"] = numbers(1500) * (1 + 2j)
        file["kinds/text"] = np.array([b"ab", b"cde"])
        compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        compact.set_layout(h5py.h5d.COMPACT)
        file.create_dataset("compact", data=numbers(1200), dcpl=compact)
    with h5py.File("assorted.h5", "a") as file:
        file["strings"] = ["one", "two"]
        file["records"] = np.array([(1, 2.5), (3, 4.5)], [("n", "<i4"), ("x", "<f8")])
    with h5py.File("latest.h5", "w", libver="latest") as file:
        file.create_dataset("growing", data=numbers((90, 30)), chunks=(4, 8), maxshape=(None, 30))
        file.create_dataset("both", data=numbers((90, 30)), chunks=(4, 8), maxshape=(None, None))
        file.create_dataset("single", data=numbers((90, 30)), chunks=(90, 30), compression="gzip")
        file.create_dataset("holes", (90, 30), "<u2", chunks=(4, 8))[50, 9] = 4
    tell("assorted.h5")
    tell("latest.h5")


def write_awkward():
    import bitshuffle.h5
    with h5py.File("awkward.h5", "w") as file:
        file.create_dataset("scaled", data=numbers((50, 70)), scaleoffset=0)
        file.create_dataset("unknown", (2000,), "<i4", chunks=(2000,), compression=32999,
                            allow_unknown_filter=True).id.write_direct_chunk((0,), b"?")
        file.create_dataset("corrupt", (2000,), "<i4", chunks=(2000,), compression=32015,
                            allow_unknown_filter=True).id.write_direct_chunk((0,), b"?" * 40)
        file.create_dataset("only_shuffled", data=numbers(2000), compression=bitshuffle.h5.H5FILTER)
        file["beside"] = h5py.ExternalLink("assorted.h5", "gzip")
        file["absolute"] = h5py.ExternalLink(os.path.abspath("private/own.h5"), "gzip")
        file.create_dataset("outside", (4,), "u1", external=os.path.abspath("private/own.h5"))
        print(crc(file["scaled"][()]))
    os.mkdir("private")
    write_common("private/own.h5")


def create(file, name, kind, shape, creation=None):
    space = h5py.h5s.create_simple(shape)
    return h5py.Dataset(h5py.h5d.create(file.id, name.encode(), kind, space, dcpl=creation))


def in_chunks(*shape):
    creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    creation.set_chunk(shape)
    return creation


def write_unusual():
    """Items whose stored bytes are not NumPy's, and what stands for unwritten ones."""
    h5t = h5py.h5t
    twelve, brain, spaced = h5t.STD_I16BE.copy(), h5t.IEEE_F32LE.copy(), h5t.C_S1.copy()
    twelve.set_precision(12)
    twelve.set_offset(2)
    brain.set_fields(15, 7, 8, 0, 7)
    brain.set_precision(16)
    brain.set_size(2)
    spaced.set_size(6)
    spaced.set_strpad(h5t.STR_SPACEPAD)
    packed, unfilled = in_chunks(300), in_chunks(10, 100)
    packed.set_filter(h5py.h5z.FILTER_NBIT)
    unfilled.set_fill_value(np.array(7, "<i4"))
    unfilled.set_fill_time(h5py.h5d.FILL_TIME_NEVER)
    with h5py.File("unusual.h5", "w", libver="latest") as file:
        create(file, "twelve_bits", twelve, (2000,))[:] = numbers(2000) - 50
        create(file, "nbit", twelve, (2000,), packed)[:] = numbers(2000) - 50
        create(file, "bfloat16", brain, (2000,))[:] = numbers(2000, "f4")
        create(file, "spaced", spaced, (2000,))[:] = np.array([b"ab"] * 2000, "S6")
        create(file, "unfilled", h5t.STD_I32LE, (40, 100), unfilled)[:10] = numbers((10, 100))
        file.create_dataset("text_fill", (2000,), "S4", chunks=(100,), fillvalue=b"none")
        file["text_fill"][:100] = b"ab"
        file["long_double"] = numbers(4, np.longdouble)
        scalar = h5py.h5s.create(h5py.h5s.SCALAR)
        bits = h5py.h5a.create(file.id, b"bits", h5t.STD_B16BE, scalar)
        bits.write(np.array(258, "<u2"), h5t.STD_B16LE)
        h5py.h5a.create(file.id, b"spaced", spaced, scalar).write(np.array(b"ab", "S6"))
        file["unfilled"][()].tofile("unfilled.bin")
    tell("unusual.h5")


def write_linked():
    """A file that leans on two others, parts/0.h5 and parts/1.h5."""
    os.mkdir("parts")
    layout = h5py.VirtualLayout((4, 5), "<i4")
    with h5py.File("linked.h5", "w") as file:
        for i in 0, 1:
            with h5py.File(f"parts/{i}.h5", "w") as part:
                part["d"] = numbers((2, 5))
                part["d"].attrs["home"] = part.ref
            layout[2 * i:2 * i + 2] = h5py.VirtualSource(f"parts/{i}.h5", "d", (2, 5))
            file[f"frames/{i}"] = h5py.ExternalLink(f"parts/{i}.h5", "d")
        file.create_virtual_dataset("virtual", layout, fillvalue=5)
        file["elsewhere"] = h5py.ExternalLink("parts/0.h5", "/")
        file["x"], file["g/x"] = numbers((2, 5)), numbers((2, 5))
        file["g/y"] = h5py.SoftLink("./x")
        file["g/top"] = file["/"]
        file["alias"] = h5py.SoftLink("/g/")
        file.create_dataset("outside", (1,), [("a", "S5")], external=os.path.abspath("own.txt"))
        for name in "virtual", "g/y", "alias/y", "g/top/x":
            print("linked.h5", name, crc(file[name][()]))


def write_plugins():
    import hdf5plugin
    with h5py.File("plugins.h5", "w") as file:
        for name, options in {"blosc": hdf5plugin.Blosc(), "zstd": hdf5plugin.Zstd(),
                              "blosc_zstd": hdf5plugin.Blosc("zstd", shuffle=2),
                              "bitshuffle": hdf5plugin.Bitshuffle()}.items():
            file.create_dataset(name, data=numbers((50, 700)), chunks=(16, 333), **options)
    tell("plugins.h5")


def crcs(dataset, *paths):
    for module in "bitshuffle.h5", "hdf5plugin":
        try:
            __import__(module)
        except ImportError:
            pass
    for path in paths:
        print(crc(h5py.File(path)[dataset][()]))


def slices(path, *names):
    """Seeded slices by each way of reading, against NumPy."""
    choose = random.Random(1)
    ways = ["--method library", "--method direct", "--processes 3", "--batch 7",
            "--processes 2 --method direct", "--block 1000 --readahead 1"]
    for name in names:
        whole = h5py.File(path)[name][()]
        for way in ways:
            parts = []
            for size in whole.shape:
                low, high = sorted(choose.sample(range(size), 2))
                parts.append(choose.choice([":", f"{low}:{high}", f"{low}:{high}:3", f"{-high}",
                                            f"{high}:{low}:-2", "::-1"]))
            text = ",".join(parts)
            wanted = eval(f"whole[{text}]")
            words = wanted.astype(wanted.dtype.newbyteorder("<")).view(f"u{wanted.itemsize}")
            mode = choose.choice(["all", "all", "chunks"])
            answer = subprocess.check_output([READ, path, "--dataset", name, f"--slice={text}",
                                              "--mode", mode, *way.split()], text=True)
            expected = crc(wanted) if mode == "all" else f"{int(words.sum(dtype='u8')):016x}"
            assert answer.split("=")[-1].strip() == expected, (name, way, text, mode)


def frames(output, text, pattern, *paths):
    """What a stream of those datasets must hold."""
    import fnmatch
    with open(output, "wb") as out:
        for file in map(h5py.File, paths):
            for name in fnmatch.filter(file, pattern):
                out.write(eval(f"file[name][()][{text}]").tobytes())


def consume(output, most_bytes):
    """Prints a port, and saves what comes to it."""
    with socket.create_server(("127.0.0.1", 0)) as server, open(output, "wb") as out:
        print(server.getsockname()[1], flush=True)
        peer = server.accept()[0]
        while out.tell() < int(most_bytes) and out.write(peer.recv(65536)):
            pass


def check_fsspec(index, path, *unreadable):
    import fsspec
    import zarr
    # Key by key, as older fsspec fails when asked for several and one is absent.
    mapper = fsspec.get_mapper("reference://", fo=index, remote_protocol="http")
    store = zarr.storage.KVStore(mapper)
    count = 0
    for name in (key[:-8] for key in json.load(open(index))["refs"] if key.endswith("/.zarray")):
        array, theirs = zarr.open_array(store, path=name, mode="r"), h5py.File(path)[name]
        try:
            got = array[...]
        except ValueError:
            assert name in unreadable, name
            continue
        assert name not in unreadable, name
        wanted = theirs.asstr()[()] if theirs.dtype.kind == "O" else theirs[()]
        if theirs.dtype.names:
            got = np.array([tuple(row) for row in got], theirs.dtype)
        np.testing.assert_array_equal(got.reshape(theirs.shape), wanted, name)
        count += 1
    print(count)


def zarray(shape, chunks):
    return {"zarr_format": 2, "shape": shape, "chunks": chunks, "dtype": "<i2", "order": "C",
            "fill_value": 9, "compressor": None, "filters": None}


def write_forms():
    """Each form of reference, as the formats' descriptions give them."""
    with open("blob", "wb") as blob:
        blob.write(np.arange(100, 110, dtype="<i2").tobytes())
    with open("pair", "wb") as pair:
        pair.write(np.array([7, 8], "<i2").tobytes())
    refs = {".zgroup": {"zarr_format": 2}, "x/.zarray": json.dumps(zarray([11], [2])),
            "x/0": ["{{ folder }}/blob", 4, 4], "x/1": "\x01\x00\x02\x00", "x/2": ["./pair"],
            "x/3": "base64:" + base64.b64encode(b"\xff\xff\x00\x01").decode(),
            "x/5": ["blob", 18, 2], "g/.zgroup": "{}", "g/y/.zgroup": "{}",
            "g/y/.zattrs": {"_SOFT_LINK": {"path": "/x"}}}
    wanted = crc(np.array([102, 103, 1, 2, 7, 8, -1, 256, 9, 9, 109], "<i2"))
    json.dump({"refs": refs, "templates": {"folder": "."}}, open("forms.json", "w"), indent=1)
    refs["x/0"][0] = "./blob"
    json.dump(refs, open("bare.json", "w"))
    refs["x/5"][0] = "./blob"
    members = {"blob": open("blob", "rb").read(), "pair": open("pair", "rb").read(),
               "lindi.json": json.dumps({"refs": refs}).encode() + b"   "}
    write_tar("forms.lindi.tar", members)
    write_tar("short.lindi.tar", members | {"blob": b"short"})
    os.mkdir("forms.lindi.d")
    for name, data in members.items():
        with open(f"forms.lindi.d/{name}", "wb") as member:
            member.write(data)
    for index in "forms.json", "bare.json", "forms.lindi.tar", "forms.lindi.d":
        print(index, "x", wanted)
        print(index, "g/y", wanted)


def write_tar(path, members):
    table, offset = [], 2560
    for name, data in members.items():
        table.append({"n": name, "o": offset, "d": offset + 512, "s": len(data)})
        offset += 512 + -(-len(data) // 512) * 512
    entry = {"index": {"n": ".tar_index.json", "o": 1536, "d": 2048, "s": 512}}
    leading = {".tar_entry.json": json.dumps(entry).encode().ljust(1024),
               ".tar_index.json": json.dumps({"files": table}).encode().ljust(512)}
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as tar:
        for name, data in (leading | members).items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))


def write_kerchunk(url):
    import kerchunk.hdf
    write_common()
    with open("common.h5", "rb") as file:
        index = kerchunk.hdf.SingleHdf5ToZarr(file, f"{url}/common.h5").translate()
    json.dump(index, open("kerchunk.json", "w"))
    tell("common.h5", "kerchunk.json")


def write_lindi(url):
    import lindi
    with h5py.File("source.h5", "w") as file:
        fill_common(file)
        file.create_dataset("linked", data=numbers((1100, 4)), chunks=(1, 4), compression="gzip")
        file.create_dataset("summed", data=numbers((50, 70)), fletcher32=True)
        file["cut"] = numbers((1001, 70))
    options = lindi.LindiH5ZarrStoreOpts(contiguous_dataset_max_chunk_size=100_000)
    source = lindi.LindiH5pyFile.from_hdf5_file("source.h5", url=f"{url}/source.h5",
                                                zarr_store_opts=options)
    for index in "source.lindi.json", "source.lindi.tar":
        source.write_lindi_file(index)
        tell("source.h5", index)
    added = numbers((400, 300))
    with lindi.LindiH5pyFile.from_lindi_file("source.lindi.tar", mode="r+") as archive:
        archive.create_dataset("added", data=added, chunks=(150, 300))
    print("source.lindi.tar added", crc(added))


def check_lindi(index, path):
    import hdf5plugin  # noqa: F401
    import lindi
    ours, count = lindi.LindiH5pyFile.from_lindi_file(index), 0

    def visit(name, item):
        nonlocal count
        if isinstance(item, h5py.Dataset) and item.dtype.names:
            assert list(ours[name]["x"][:]) == list(item["x"])
        elif isinstance(item, h5py.Dataset):
            wanted = item.asstr()[()] if item.dtype.kind == "O" else item[()]
            np.testing.assert_array_equal(ours[name][()], wanted, name)
            count += 1
    h5py.File(path).visititems(visit)
    print(count)


def write_rich_nwb():
    """With the links, references, tables and cached schema of a real session."""
    import datetime
    import pynwb
    nwb = pynwb.NWBFile("séance", "id", datetime.datetime.now().astimezone())
    shank = nwb.create_electrode_group("shank", "one", "CA1", nwb.create_device("probe"))
    for _ in range(3):
        nwb.add_electrode(group=shank, location="CA1")
    series = pynwb.ecephys.ElectricalSeries(
        name="accelerometer", data=pynwb.H5DataIO(numbers((5000, 3)), compression="gzip"),
        electrodes=nwb.create_electrode_table_region([0, 1, 2], "all"), rate=10.0)
    nwb.add_acquisition(series)
    nwb.add_epoch(1.0, 2.0, ["rest"])
    with pynwb.NWBHDF5IO("rich.nwb", "w") as out:
        out.write(nwb)


def read_nwb(path):
    import pynwb
    if path.endswith(".json"):
        import lindi
        file = lindi.LindiH5pyFile.from_lindi_file(path)
    else:
        file = h5py.File(path)
    nwb = pynwb.NWBHDF5IO(file=file, mode="r").read()
    if nwb.electrodes:
        print(nwb.session_description, nwb.electrodes["group"][1].device.name,
              *nwb.epochs["tags"][0], end=" ")
    print(crc(nwb.acquisition["accelerometer"].data[:3000]))


globals()[sys.argv[1]](*sys.argv[2:])
