"""Ways to get an open h5py.File, or something that acts as one. Each begins the phase `open`."""

from __future__ import annotations

import gc
import os
import shutil
from typing import Any

from . import aws, libraries, urls
from .run import BadInput, Run, Skip


def prepare_h5py(run: Run) -> None:
    import h5py

    run.info("libhdf5", h5py.version.hdf5_version)
    if libraries.is_installed("hdf5plugin"):
        libraries.load(run, ["hdf5plugin"])


def h5py_file(run: Run, source: Any, **settings: Any) -> Any:
    import h5py

    file = h5py.File(source, "r", rdcc_nbytes=run.options.chunk_cache, **settings)
    return run.resources.enter_context(file)


def download(run: Run, url: str, path: str) -> None:
    if urls.protocol(url) in ("http", "https"):
        from urllib.request import urlopen

        run.phase("download")
        source = urlopen(url)
    else:
        storage = urls.prepare_fsspec(run, url)
        import fsspec

        run.phase("download")
        source = fsspec.open(url, **storage).open()
    with source, open(path, "xb") as copy:
        shutil.copyfileobj(source, copy, 1 << 20)


def open_local(run: Run) -> Any:
    prepare_h5py(run)
    url, copy = run.options.url, run.options.download
    if copy and os.path.lexists(copy):
        raise BadInput(f"{copy} exists; give --download a new name")
    if copy:
        download(run, url, copy)
    elif "://" in url:
        raise Skip("this reader takes a local file; add --download FILE, or choose h5py-fsspec")
    run.phase("open")
    return h5py_file(run, copy or url)


def fsspec_file(run: Run, url: str, storage: dict[str, Any]) -> Any:
    import fsspec

    cache_type = run.options.cache_type
    if cache_type == "blockcache" and cache_type not in fsspec.caching.caches:
        cache_type = "block"  # Its name in older versions.
    if cache_type not in (None, *fsspec.caching.caches):
        known = ", ".join(filter(None, fsspec.caching.caches))
        raise BadInput(f"--cache-type takes one of {known}")
    # A collection on fsspec's I/O thread that finds an h5py object waits for h5py's lock, whose
    # holder is waiting for that thread.
    gc.disable()
    settings = {"block_size": run.options.block, "cache_type": cache_type}
    given = {name: value for name, value in settings.items() if value is not None}
    filesystem, path = fsspec.core.url_to_fs(url, **storage)
    if urls.protocol(url) == "s3":
        filesystem.connect()  # Sends nothing: it loads botocore's description of S3.
    if run.options.disk_cache:
        if cache_type:
            raise Skip("fsspec's disk cache takes the place of --cache-type; give one of them")
        filesystem = fsspec.filesystem(
            "blockcache", fs=filesystem, cache_storage=run.options.disk_cache
        )
    run.phase("open")
    return run.resources.enter_context(filesystem.open(path, "rb", **given))


def open_fsspec(run: Run) -> Any:
    prepare_h5py(run)
    url = run.options.url
    return h5py_file(run, fsspec_file(run, url, urls.prepare_fsspec(run, url)))


def open_s3fs(run: Run) -> Any:
    prepare_h5py(run)
    url, endpoint = urls.as_s3(run.options.url)
    return h5py_file(run, fsspec_file(run, url, urls.prepare_fsspec(run, url, endpoint)))


def ros3_settings(url: str, hdf5_major: int) -> dict[str, bytes]:
    """HDF5 2 wants a region even to read anonymously; before it, a region asks for signing."""
    settings: dict[str, str | None] = {}
    if urls.protocol(url) == "s3":
        settings.update(zip(("secret_id", "secret_key", "session_token"), aws.keys()))
    if settings.get("secret_id") or hdf5_major >= 2:
        settings["aws_region"] = urls.aws_region(url)
    return {name: value.encode() for name, value in settings.items() if value}


def open_ros3(run: Run) -> Any:
    import h5py

    if "ros3" not in h5py.registered_drivers():
        raise Skip("install conda-forge's h5py, as this one was built without ros3")
    prepare_h5py(run)
    url = urls.as_http(run.options.url)
    settings = ros3_settings(run.options.url, h5py.version.hdf5_version_tuple[0])
    run.phase("open")
    return h5py_file(run, url, driver="ros3", **settings)


def open_remfile(run: Run) -> Any:
    import remfile

    prepare_h5py(run)
    url = urls.as_http(run.options.url)
    cache = remfile.DiskCache(run.options.disk_cache) if run.options.disk_cache else None
    run.phase("open")
    return h5py_file(run, remfile.File(url, disk_cache=cache))
