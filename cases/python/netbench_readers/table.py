"""Every reader. A new one is a function and a row here."""

from __future__ import annotations

from typing import NamedTuple

from .dask_driver import read_dask
from .hdf5_drivers import Driver, h5py_on, pynwb_on, use_file, use_nwb
from .hdf5_sources import open_fsspec, open_local, open_remfile, open_ros3, open_s3fs
from .index_drivers import lindi_under, read_kerchunk
from .tensorstore_driver import read_tensorstore
from .zarr_drivers import read_fsmap, read_fsstore, read_mdio, read_xarray, read_zarr, read_zarrs
from .zarr_groups import read_zarr_group, read_zarr_s3fs


class Reader(NamedTuple):
    driver: Driver
    needs: list[str]  # Modules, imported beforehand; if one is missing the run is skipped.
    takes: list[str]  # The options that it honours, besides those of every reader.
    summary: str


ZARR = ["storage_option", "concurrency"]
DASK = [*ZARR, "workers", "threads", "rechunk"]
HDF5 = ["verify", "chunk_cache", "method", "threads", "batch", "warm"]
LOCAL = [*HDF5, "download", "storage_option"]
FSSPEC = [*HDF5, "storage_option", "block", "cache_type", "disk_cache"]
REMFILE = [*HDF5, "disk_cache"]
INDEX = ["verify", "write_index", "reopen", "warm"]
LINDI = [*INDEX, "disk_cache"]
GROUP = ["storage_option", "verify", "warm", "no_consolidated"]

READERS = {
    "zarr": Reader(read_zarr, ["zarr"], ZARR, "zarr-python 2 or 3, given the URL"),
    "zarr-fsmap": Reader(read_fsmap, ["zarr", "fsspec"], ZARR, "zarr-python 2 through FSMap"),
    "zarr-fsstore": Reader(read_fsstore, ["zarr", "fsspec"], ZARR, "zarr-python 2 through FSStore"),
    "zarr-group": Reader(read_zarr_group, ["zarr"], GROUP, "zarr-python 2, from a group's root"),
    "zarr-s3fs": Reader(read_zarr_s3fs, ["zarr", "s3fs"], GROUP, "the same over s3fs"),
    "zarrs": Reader(read_zarrs, ["zarr", "zarrs"], ZARR, "zarr-python 3 with zarrs' pipeline"),
    "tensorstore": Reader(read_tensorstore, ["tensorstore", "numpy"], ZARR, "TensorStore"),
    "xarray": Reader(read_xarray, ["xarray", "zarr"], ZARR, "xarray over zarr, without dask"),
    "mdio": Reader(read_mdio, ["mdio"], ZARR, "MDIO's own reader"),
    "dask": Reader(read_dask, ["dask.array", "zarr"], DASK, "dask.array over zarr-python"),
    "h5py": Reader(h5py_on(open_local), ["h5py"], [*LOCAL, "processes"], "h5py, on a local file"),
    "h5py-fsspec": Reader(h5py_on(open_fsspec), ["h5py", "fsspec"], FSSPEC, "h5py over fsspec"),
    "h5py-s3fs": Reader(h5py_on(open_s3fs), ["h5py", "s3fs"], FSSPEC, "h5py over s3fs"),
    "h5py-ros3": Reader(h5py_on(open_ros3), ["h5py"], HDF5, "h5py with libhdf5's S3 driver"),
    "h5py-remfile": Reader(h5py_on(open_remfile), ["h5py", "remfile"], REMFILE, "h5py on remfile"),
    "lindi": Reader(lindi_under(use_file), ["lindi"], LINDI, "LINDI, on an index or an HDF5 file"),
    "kerchunk": Reader(
        read_kerchunk,
        ["kerchunk.codecs", "zarr", "fsspec"],
        [*INDEX, "storage_option"],
        "zarr-python over fsspec's references, which kerchunk writes",
    ),
    "pynwb": Reader(pynwb_on(open_local), ["pynwb"], LOCAL, "pynwb, on a local file"),
    "pynwb-fsspec": Reader(pynwb_on(open_fsspec), ["pynwb", "fsspec"], FSSPEC, "pynwb on fsspec"),
    "pynwb-s3fs": Reader(pynwb_on(open_s3fs), ["pynwb", "s3fs"], FSSPEC, "pynwb on s3fs"),
    "pynwb-ros3": Reader(pynwb_on(open_ros3), ["pynwb"], HDF5, "pynwb with libhdf5's S3 driver"),
    "pynwb-remfile": Reader(
        pynwb_on(open_remfile), ["pynwb", "remfile"], REMFILE, "pynwb on remfile"
    ),
    "pynwb-lindi": Reader(lindi_under(use_nwb), ["pynwb", "lindi"], LINDI, "pynwb on LINDI"),
}
