"""Writes and reads files with h5py and zarr, and checks `netbench map` against those libraries.

Usage: map_peers.py FUNCTION ARGUMENT...  The checks take the map's JSON on stdin, and the run's
reads from the sqlite3 module.
"""
import json
import os
import sqlite3
import sys

import numpy as np

DEPTH = np.s_[:, :, 40]


def volume(shape=(100, 90, 64)):
    return np.random.default_rng(1).integers(1, 256, shape, dtype="u2")


def write_hdf5(path, libver="earliest", chunks="16,16,16"):
    import h5py
    with h5py.File(path, "w", libver=libver, userblock_size=512) as f:
        f.attrs["nwb_version"] = "2.7.0"
        for i in range(30):
            f[f"acquisition/other{i}"] = np.arange(300) + i
        f.create_dataset("acquisition/cube", data=volume(), chunks=tuple(json.loads(f"[{chunks}]")),
                         compression="gzip", shuffle=True)
        f["alias"] = f["acquisition/cube"]
        f["flat"] = volume((40, 40, 64))
        f.create_dataset("sparse", (1000,), "f4", chunks=(100,), compression="lzf")[250] = 1
        f["words"] = ["some", "words"]


def read_hdf5(place, cache="none", *names):
    import h5py
    if "://" in place:
        import fsspec
        place = fsspec.filesystem("http").open(place, cache_type=cache, block_size=100_000)
    with h5py.File(place, "r", rdcc_nbytes=0 if names else None) as f:
        f["acquisition/cube"][DEPTH]
        for name in names:
            f[name][...]


def write_plain(path):
    import h5py
    with h5py.File(path, "w") as f:
        f["plain"] = np.ones((100, 512, 256), "u1")


def read_plain(place, text, block_bytes=5 << 20):
    import h5py
    if "://" in place:
        import fsspec
        place = fsspec.filesystem("http").open(place, block_size=int(block_bytes))
    with h5py.File(place, "r") as f:
        f["plain"][eval(f"np.s_[{text}]")]


def reads_of_last_run():
    """Each read as (name, offset, length)."""
    return sqlite3.connect("netbench.db").execute("""
        SELECT url, iif(http_status = 206, range_start, 0), body_bytes FROM requests
        WHERE method = 'GET' AND http_status IN (200, 206)
            AND run_id = (SELECT max(run_id) FROM results)
        UNION ALL SELECT path, offset, bytes FROM file_accesses
        WHERE operation = 'read' AND bytes
            AND run_id = (SELECT max(run_id) FROM results)""").fetchall()


def tally(reads, extents):
    """Counts byte by byte. Both are lists of (name, offset, length)."""
    size = max(offset + length for _, offset, length in reads + extents)
    result = dict(requests=0, bytes=0, repeated_bytes=0, chunks_touched=0)
    for name in {name for name, _, _ in extents}:
        inside, times = np.zeros(size, bool), np.zeros(size, int)
        own = [np.s_[at:at + length] for key, at, length in extents if key == name]
        for part in own:
            inside[part] = True
        for url, at, length in reads:
            if url.split("?")[0].endswith(name):
                times[at:at + length] += 1
                result["requests"] += bool(inside[at:at + length].any())
        result["bytes"] += times[inside].sum()
        result["repeated_bytes"] += times[inside].sum() - np.count_nonzero(times[inside])
        result["chunks_touched"] += sum(times[part].any() for part in own)
    return result


def compare(file, expected, reads):
    expected = {name: row for name, row in expected.items() if row["bytes"]}
    found = {row["name"]: {key: row[key] for key in expected.get(row["name"], ())}
             for row in file["datasets"]}
    assert expected and found == expected, (found, expected)
    total = sum(length for _, _, length in reads)
    assert file["bytes"] == total, (file["bytes"], total)
    assert file["metadata"]["bytes"] == total - sum(row["bytes"] for row in expected.values()), file


def hdf5_extents(dataset, name):
    if not dataset.chunks:
        return [(name, dataset.id.get_offset(), dataset.id.get_storage_size())]
    chunks = [dataset.id.get_chunk_info(i) for i in range(dataset.id.get_num_chunks())]
    with open(dataset.file.filename, "rb") as raw:  # Some versions leave the user block out.
        raw.seek(chunks[0].byte_offset)
        _, first = dataset.id.read_direct_chunk(chunks[0].chunk_offset)
        is_absolute = raw.read(chunks[0].size) == first
    base = 0 if is_absolute else dataset.file.userblock_size
    return [(name, base + c.byte_offset, c.size) for c in chunks]


def check_hdf5(path):
    import h5py
    name = os.path.basename(path)
    reads = [read for read in reads_of_last_run() if read[0].split("?")[0].endswith(name)]
    file, expected = json.load(sys.stdin)["files"][0], {}

    def visit(key, item):
        if isinstance(item, h5py.Dataset):
            expected[key] = dict(tally(reads, hdf5_extents(item, name)), shape=list(item.shape),
                                 chunks=item.chunks and list(item.chunks))
    h5py.File(path, "r").visititems(visit)
    for row in file["datasets"]:  # Either name of a dataset will do.
        row["name"] = row["name"].replace("alias", "acquisition/cube")
    compare(file, expected, reads)


def check_needed(path):
    """The slice's chunks are exactly those that h5py finds by their coordinates."""
    import h5py
    cube = h5py.File(path, "r")["acquisition/cube"]
    sizes = [cube.id.get_chunk_info_by_coord((i, j, 32)).size
             for i in range(0, 100, 16) for j in range(0, 90, 16)]
    found = json.load(sys.stdin)
    part = found["slice"]
    assert part["split"]["needed"] == sum(sizes), (part, sum(sizes))
    assert part["chunks_needed"] == part["chunks_found"] == len(sizes), part
    assert sum(part["split"].values()) == found["files"][0]["bytes"], found
    assert np.isclose(part["chunk_amplification"] * part["reader_amplification"],
                      part["amplification"])


def write_zarr(path, form, chunks="16,16,16"):
    import zarr
    chunks = tuple(json.loads(f"[{chunks}]"))
    if form in ("v3", "shards"):
        group = zarr.open_group(path, mode="w")
        shards = (48, 48, 32) if form == "shards" else None
        group.create_array("scale 1/0", data=volume(), chunks=chunks, shards=shards)
    else:
        import numcodecs
        group = zarr.open_group(path, mode="w")
        group.create_dataset("scale 1/0", data=volume(), chunks=chunks, compressor=numcodecs.BZ2(1),
                             dimension_separator="/" if form == "nested" else ".")
        zarr.consolidate_metadata(path)


def read_zarr(place, how="plain"):
    import zarr
    open_group = zarr.open_consolidated if how == "consolidated" else zarr.open_group
    group = open_group(place, mode="r")
    group["scale 1/0"][DEPTH]


def check_zarr(path):
    """A chunk is a key of the store, or for shards an entry of the index at a key's end."""
    from urllib.parse import unquote
    import zarr
    array = zarr.open_group(path, mode="r")["scale 1/0"]
    reads = [(unquote(name), *rest) for name, *rest in reads_of_last_run() if ".zarr/" in name]
    shards, extents = getattr(array, "shards", None), []
    for folder, _, names in os.walk(f"{path}/scale 1/0"):
        for key in (f"{folder}/{name}" for name in names if name[0].isdigit()):
            name = key[len(path):]
            if not shards:
                extents.append((name, 0, os.path.getsize(key)))
                continue
            count = np.prod(shards) // np.prod(array.chunks)
            index = np.frombuffer(open(key, "rb").read()[-16 * count - 4:-4], "<u8").reshape(-1, 2)
            extents += [(name, int(at), int(length)) for at, length in index if at != 2**64 - 1]
    expected = dict(tally(reads, extents), shape=list(array.shape), chunks=list(array.chunks),
                    shards=shards and list(shards))
    compare(json.load(sys.stdin)["files"][0], {"scale 1/0": expected}, reads)


globals()[sys.argv[1]](*sys.argv[2:])
