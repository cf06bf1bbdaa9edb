"""A Zarr hierarchy, such as an NWB session, opened from its root, as hdmf-zarr does."""

from __future__ import annotations

from collections import Counter
from typing import Any

from . import hdf5_drivers, urls, zarr_drivers
from .measure import measure, verify
from .run import Run, Skip


def walk(root: Any) -> Counter[str]:
    """Opens every group and array and reads every attribute."""
    counts: Counter[str] = Counter()
    pending = [root]
    while pending:
        member = pending.pop()
        is_group = hasattr(member, "groups")
        counts["groups" if is_group else "datasets"] += 1
        counts["attributes"] += sum(not name.startswith("_") for name in member.attrs)
        pending.extend(member[name] for name in (member if is_group else ()))
    return counts


def read_group(run: Run, url: str, s3_endpoint: str | None = None) -> None:
    import zarr

    options = run.options
    if zarr_drivers.zarr_major() >= 3:
        raise Skip("install zarr<3, since zarr 3 refuses the arrays of text in an NWB session")
    if options.no_consolidated and options.only_opens() and urls.protocol(url).startswith("http"):
        raise Skip("HTTP cannot list a group's members; choose zarr-s3fs")
    storage = urls.prepare_fsspec(run, url, s3_endpoint)
    store = zarr.storage.FSStore(url, mode="r", **storage)
    if urls.protocol(url) == "s3":
        store.fs.connect()  # Sends nothing: it loads botocore's description of S3.
    run.phase("open")
    root = (zarr.open_group if options.no_consolidated else zarr.open_consolidated)(store, mode="r")
    if options.only_opens():
        hdf5_drivers.report_contents(run, walk(root))
    if not options.dataset:
        return
    array = hdf5_drivers.find_dataset(root, options.dataset)
    if options.verify:
        verify(run, array)
    else:
        measure(run, array, array.chunks)


def read_zarr_group(run: Run) -> None:
    read_group(run, run.options.url)


def read_zarr_s3fs(run: Run) -> None:
    read_group(run, *urls.as_s3(run.options.url))
