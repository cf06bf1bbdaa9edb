"""The command line. An option that `netbench read` has too means the same here."""

from __future__ import annotations

import argparse
import json
import os
import re

SIZE_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "ki": 2**10, "mi": 2**20, "gi": 2**30}
FOR_EVERY_READER = ("reader", "url", "dataset", "slice", "mode", "include_open", "json", "name")


class Options(argparse.Namespace):
    """Whatever was not given is None, and leaves the library to its default."""

    reader: str
    url: str
    dataset: str | None
    slice: str | None
    mode: str | None
    include_open: bool | None
    json: str | None
    name: str | None
    storage_option: list[tuple[str, object]] | None
    concurrency: int | None
    threads: int | None
    workers: int | None
    rechunk: list[int] | None
    block: int | None
    cache_type: str | None
    verify: bool | None
    reopen: bool | None
    write_index: str | None
    download: str | None
    method: str | None
    processes: int | None
    batch: int | None
    chunk_cache: int | None
    disk_cache: str | None
    warm: bool | None
    no_consolidated: bool | None

    def given(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def only_opens(self) -> bool:
        return bool(self.verify or not self.dataset)

    def tuning(self) -> list[str]:
        """The options given that only some readers take."""
        return [name for name in self.given() if name not in FOR_EVERY_READER]


def count(text: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,8}", text):
        raise argparse.ArgumentTypeError(f"takes a whole number from 1, not '{text}'")
    return int(text)


def count_or_auto(text: str) -> int | None:
    return None if text == "auto" else count(text)


def counts(text: str) -> list[int]:
    return [count(word) for word in text.split(",")]


def size_bytes(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([kmg]i?|)b?", text.lower())
    if not match:
        raise argparse.ArgumentTypeError(f"takes a size such as 4096 or 5MiB, not '{text}'")
    return int(float(match[1]) * SIZE_UNITS[match[2]])


def storage_option(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError("takes KEY=VALUE, such as anon=true")
    is_json = value in ("true", "false", "null") or value.startswith(("{", "[", '"'))
    try:
        return key, json.loads(value) if is_json or value.isdigit() else value
    except ValueError:
        return key, value


def new_file(path: str) -> str:
    """Refused now, rather than after a long read."""
    if os.path.isdir(path) or not os.access(os.path.dirname(path) or ".", os.W_OK):
        raise argparse.ArgumentTypeError(f"cannot write {path}; name a file in a writable folder")
    return path


def add_tuning(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for some readers only (others are skipped)").add_argument
    add("--storage-option", metavar="KEY=VALUE", type=storage_option, action="append",
        help="for fsspec, or tensorstore's kvstore; VALUE may be JSON")
    add("--concurrency", metavar="N|auto", type=count_or_auto, help="Zarr: chunks at once")
    add("--workers", metavar="N", type=count, help="dask: processes of a local cluster")
    add("--threads", metavar="N", type=count, help="dask: per worker; h5py: for decoding")
    add("--rechunk", metavar="N[,N]...", type=counts, help="dask: chunks per task, on each axis")
    add("--block", metavar="SIZE", type=size_bytes, help="HDF5: fsspec's block size")
    add("--cache-type", metavar="NAME", help="HDF5: fsspec's cache, such as none or blockcache")
    add("--verify", action="store_const", const=True,
        help="HDF5: only open, as without --dataset; then take the slice's checksum")
    add("--write-index", metavar="FILE", type=new_file, help="LINDI, kerchunk: make an index")
    add("--reopen", action="store_const", const=True, help="then open through that index")
    add("--download", metavar="FILE", type=new_file, help="HDF5: copy the file, and read the copy")
    add("--method", choices=["library", "direct"], help="h5py: plain, or by read_direct_chunk")
    add("--processes", metavar="N", type=count, help="h5py: read with worker processes")
    add("--batch", metavar="N", type=count, help="h5py: frames in each read")
    add("--chunk-cache", metavar="SIZE", type=size_bytes, help="HDF5: the cache of decoded chunks")
    add("--disk-cache", metavar="FOLDER", help="HDF5: keep what is fetched there, and use it")
    add("--warm", action="store_const", const=True,
        help="read the slice once, unmeasured, before the read that counts")
    add("--no-consolidated", action="store_const", const=True,
        help="Zarr groups: do not use consolidated metadata")


def parse_options(summaries: dict[str, str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="python -m netbench_readers",
        usage="%(prog)s READER PATH_OR_URL [OPTION]...",
        description="Read an array with one of Python's readers, as `netbench read` would.",
        epilog="readers:\n" + "\n".join(f"  {name:16}{text}" for name, text in summaries.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("reader", choices=summaries, metavar="READER", help="one of those below")
    add("url", metavar="PATH_OR_URL", help="whatever the reader's library can open")
    add("--dataset", metavar="NAME", help="the array inside a group or file")
    add("--slice", help="what to read, as in NumPy: 0:100,:,-1")
    add("--mode", choices=["all", "chunks"], help="keep all (default), or read chunk by chunk")
    add("--include-open", action="store_const", const=True,
        help="with --dataset: count opening, and what it fetches ahead, as reading")
    add("--json", metavar="FILE", type=new_file, help="save the result for `netbench import`")
    add("--name", help="the case's name in that file")
    add_tuning(parser)
    return parser.parse_args(namespace=Options())
