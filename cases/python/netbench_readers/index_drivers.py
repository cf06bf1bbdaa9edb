"""Readers of an HDF5 file through an index of its chunks: LINDI, and kerchunk's references."""

from __future__ import annotations

import json
import os
from collections import Counter
from itertools import chain
from typing import Any, Callable
from urllib.parse import urljoin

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


def close_lindi(file: Any) -> None:
    if file._is_open:  # pynwb may have closed it, and LINDI warns of a second time.
        file.close()


def open_lindi(run: Run, url: str, form: str | None) -> Any:
    from lindi import LindiH5pyFile, LocalCache

    cache = LocalCache(cache_dir=run.options.disk_cache) if run.options.disk_cache else None
    if form:
        file = LindiH5pyFile.from_lindi_file(url, local_cache=cache)
    else:
        file = LindiH5pyFile.from_hdf5_file(url, url=url, local_cache=cache)
    run.resources.callback(close_lindi, file)
    if form == "json":
        resolve_templates(file._zarr_store.rfs, url)
    return file


def lindi_under(use: Callable[[Run, Any], None]) -> hdf5_drivers.Driver:
    def drive(run: Run) -> None:
        url, index = lindi_location(run.options.url), run.options.write_index
        if index and not index.endswith(LINDI_SUFFIXES):
            raise BadInput(f"LINDI wants --write-index to end in {' or '.join(LINDI_SUFFIXES)}")
        hdf5_sources.prepare_h5py(run)
        form = urls.index_form(run, url)
        run.phase("open")
        file = open_lindi(run, url, form)
        if index:
            file.write_lindi_file(index)
            form = urls.index_form(run, index)
            after_writing(run, lambda path: use(run, open_lindi(run, lindi_location(path), form)))
        else:
            use(run, file)

    return drive


def first_target(index: dict[str, Any]) -> str | None:
    places = (value[0] for value in index.get("refs", index).values() if isinstance(value, list))
    return next(chain(index.get("templates", {}).values(), places), None)


def open_references(run: Run, url: str, storage: dict[str, Any]) -> Any:
    """fsspec's reference file system. `storage` is for the protocol of the command's own URL."""
    import fsspec

    filesystem, path = fsspec.core.url_to_fs(url, **(storage if url == run.options.url else {}))
    index = json.loads(filesystem.cat_file(path))
    resolve_templates(index, url)
    protocol = urls.protocol(first_target(index) or url)
    remote = dict(storage) if protocol == urls.protocol(run.options.url) else {}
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
    if not index and not urls.index_form(run, url):
        raise Skip("kerchunk reads through an index; name a .json file, or add --write-index")
    storage = urls.prepare_fsspec(run, url)
    libraries.load(run, ["fsspec.implementations.reference", *urls.BACKENDS["https"]])
    if not index:
        run.phase("open")
        use_references(run, open_references(run, url, storage))
        return
    libraries.load(run, ["h5py", "kerchunk.hdf"])
    from kerchunk.hdf import SingleHdf5ToZarr

    url = url if "://" in url else os.path.abspath(url)
    references = SingleHdf5ToZarr(hdf5_sources.fsspec_file(run, url, storage), url).translate()
    with open(index, "w", encoding="utf-8") as file:
        json.dump(references, file)
    after_writing(run, lambda path: use_references(run, open_references(run, path, storage)))
