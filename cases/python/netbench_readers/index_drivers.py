"""Readers of an HDF5 file through an index of its chunks: LINDI, and kerchunk's references."""

from __future__ import annotations

import json
import os
from collections import Counter
from typing import Any, Callable
from urllib.parse import urljoin, urlsplit

from . import hdf5_drivers, hdf5_sources, libraries, urls, zarr_drivers
from .measure import measure, verify
from .run import BadInput, Run, Skip

LINDI_SUFFIXES = (".lindi.json", ".lindi.tar", ".lindi.d")


def resolve_templates(index: dict[str, Any], index_url: str) -> None:
    """Generated indexes name their file as ./NAME, to suit any port. Neither library expects it."""
    base = index_url if "://" in index_url else os.path.abspath(index_url)
    for name, target in index.get("templates", {}).items():
        if target.startswith("./"):
            is_http = urls.protocol(base) in ("http", "https")
            beside = f"{base.rpartition('/')[0]}{target[1:]}"
            index["templates"][name] = urljoin(base, target) if is_http else beside


def after_writing(run: Run, carry_on: Callable[[str], None]) -> None:
    """Opens the new index only if asked to, and within `open` only for --reopen."""
    if run.options.reopen or run.options.dataset:
        if run.options.verify and not run.options.reopen:
            run.phase("verify")
        carry_on(str(run.options.write_index))


def lindi_location(url: str) -> str:
    return urls.as_http(url) if "://" in url else os.path.abspath(url)


def open_lindi(run: Run, url: str) -> Any:
    from lindi import LindiH5pyFile

    path = urlsplit(url).path.rstrip("/")
    if path.endswith(LINDI_SUFFIXES):
        file = LindiH5pyFile.from_lindi_file(url)
    else:
        file = LindiH5pyFile.from_hdf5_file(url, url=url)
    run.resources.callback(lambda: file._is_open and file.close())  # pynwb may have closed it.
    if path.endswith(".lindi.json"):
        resolve_templates(file._zarr_store.rfs, url)
    return file


def lindi_under(use: Callable[[Run, Any], None]) -> hdf5_drivers.Driver:
    def drive(run: Run) -> None:
        url, index = lindi_location(run.options.url), run.options.write_index
        if index and not index.endswith(LINDI_SUFFIXES):
            raise BadInput(f"LINDI wants --write-index to end in {' or '.join(LINDI_SUFFIXES)}")
        hdf5_sources.prepare_h5py(run)
        run.phase("open")
        file = open_lindi(run, url)
        if index:
            file.write_lindi_file(index)
            after_writing(run, lambda path: use(run, open_lindi(run, lindi_location(path))))
        else:
            use(run, file)

    return drive


def open_references(url: str, storage: dict[str, Any], target_url: str) -> Any:
    """fsspec's reference file system. `target_url` says by which protocol the chunks come."""
    import fsspec

    filesystem, path = fsspec.core.url_to_fs(url, **(storage if url == target_url else {}))
    index = json.loads(filesystem.cat_file(path))
    resolve_templates(index, url)
    targets = [*index.get("templates", {}).values(), target_url]
    protocol = urls.protocol(targets[0])
    remote = dict(storage) if protocol == urls.protocol(target_url) else {}
    is_async = zarr_drivers.zarr_major() >= 3
    if is_async and protocol != "file":
        remote["asynchronous"] = True
    return fsspec.filesystem(
        "reference", fo=index, remote_protocol=protocol, remote_options=remote,
        asynchronous=is_async,
    )


def walk_references(filesystem: Any) -> Counter[str]:
    """By key, since zarr 3 refuses to open the arrays of text that every NWB file has."""
    counts: Counter[str] = Counter()
    for key, value in filesystem.references.items():
        name = key.rpartition("/")[2]
        if name in (".zgroup", ".zarray", ".zattrs"):
            parsed = value if isinstance(value, dict) else json.loads(value)
            counts["groups"] += name == ".zgroup"
            counts["datasets"] += name == ".zarray"
            if name == ".zattrs":
                counts["attributes"] += sum(not field.startswith("_") for field in parsed)
    return counts


def use_references(run: Run, filesystem: Any) -> None:
    import zarr

    if run.options.only_opens():
        hdf5_drivers.report_contents(run, walk_references(filesystem))
    if not run.options.dataset:
        return
    path = run.options.dataset.strip("/")
    if zarr_drivers.zarr_major() >= 3:
        store = zarr.storage.FsspecStore(filesystem, read_only=True, path="")
        array = zarr.open_array(store, path=path, mode="r", zarr_format=2)
    else:
        array = zarr.open_array(zarr.storage.FSStore("", fs=filesystem), path=path, mode="r")
    if "_EXTERNAL_ARRAY_LINK" in array.attrs:
        raise Skip(f"the index leaves {path} to the HDF5 file, which only LINDI follows")
    if run.options.verify:
        verify(run, array)
    else:
        measure(run, array, array.chunks)


def read_kerchunk(run: Run) -> None:
    url, index = run.options.url, run.options.write_index
    storage = urls.prepare_fsspec(run, url)
    libraries.load(run, ["fsspec.implementations.reference", *urls.BACKENDS["https"]])
    if not index:
        run.phase("open")
        use_references(run, open_references(url, storage, url))
        return
    libraries.load(run, ["h5py", "kerchunk.hdf"])
    from kerchunk.hdf import SingleHdf5ToZarr

    url = url if "://" in url else os.path.abspath(url)
    references = SingleHdf5ToZarr(hdf5_sources.fsspec_file(run, url, storage), url).translate()
    with open(index, "w", encoding="utf-8") as file:
        json.dump(references, file)
    after_writing(run, lambda path: use_references(run, open_references(path, storage, url)))
