"""Every reader. A new one is a function and a row here."""

from __future__ import annotations

from typing import Callable, NamedTuple

from . import zarr_drivers
from .dask_driver import read_dask
from .run import Run
from .tensorstore_driver import read_tensorstore


class Reader(NamedTuple):
    summary: str
    driver: Callable[[Run], None]
    needs: tuple[str, ...]  # Modules, imported beforehand; if one is missing the run is skipped.
    takes: tuple[str, ...]  # The options that it honours, besides those of every reader.


ZARR = ("storage_option", "concurrency")

READERS = {
    "zarr": Reader(
        "zarr-python 2 or 3, given the URL", zarr_drivers.read_zarr, ("zarr",), ZARR
    ),
    "zarr-fsmap": Reader(
        "zarr-python 2 through fsspec's FSMap", zarr_drivers.read_fsmap, ("zarr", "fsspec"), ZARR
    ),
    "zarr-fsstore": Reader(
        "zarr-python 2 through its FSStore", zarr_drivers.read_fsstore, ("zarr", "fsspec"), ZARR
    ),
    "zarrs": Reader(
        "zarr-python 3 with zarrs' codec pipeline", zarr_drivers.read_zarrs, ("zarr", "zarrs"), ZARR
    ),
    "tensorstore": Reader(
        "TensorStore", read_tensorstore, ("tensorstore", "numpy"), ZARR
    ),
    "xarray": Reader(
        "xarray over zarr-python, without dask", zarr_drivers.read_xarray, ("xarray", "zarr"), ZARR
    ),
    "mdio": Reader(
        "MDIO's own reader", zarr_drivers.read_mdio, ("mdio",), ZARR
    ),
    "dask": Reader(
        "dask.array over zarr-python",
        read_dask,
        ("dask.array", "zarr"),
        (*ZARR, "workers", "threads", "rechunk"),
    ),
}
