"""zarr-python, and the readers that are built on it."""

from __future__ import annotations

import json
from contextlib import contextmanager
from typing import Any, Iterator

from . import libraries, urls
from .measure import measure
from .run import BadInput, Run, Skip

MDIO_SAMPLES = "amplitude"


def zarr_major() -> int:
    return int(libraries.version("zarr").partition(".")[0])


def prepare(run: Run) -> dict[str, Any]:
    """Finishes the imports and applies --concurrency. Returns the storage options."""
    import zarr

    storage = urls.prepare_fsspec(run, run.options.url)
    limit = run.options.concurrency if run.options.mode != "chunks" else None
    if limit and zarr_major() >= 3:
        zarr.config.set({"async.concurrency": limit})
    elif limit:
        import fsspec

        fsspec.config.conf.update(gather_batch_size=limit, nofiles_gather_batch_size=limit)
    return storage


def is_format_3(url: str, storage: dict[str, Any]) -> bool:
    import fsspec

    try:
        with fsspec.open(urls.join(url, "zarr.json"), **storage) as file:
            return bool(json.load(file)["zarr_format"] == 3)
    except (OSError, ValueError, KeyError):
        return False


@contextmanager
def skip_if_unreadable(run: Run, storage: dict[str, Any]) -> Iterator[None]:
    """Around opening: tells what this installation lacks from what is wrong with the data."""
    try:
        yield
    except (KeyError, ValueError) as error:
        if "zfpy" in str(error):
            libraries.require(["zfpy"])
        if zarr_major() < 3 and is_format_3(run.options.url, storage):
            raise Skip("install zarr>=3 to read Zarr format 3") from error
        raise


def open_array(run: Run, storage: dict[str, Any]) -> Any:
    """As zarr's own documentation opens a URL."""
    import zarr

    url = urls.join(run.options.url, run.options.dataset)
    remote = {"storage_options": storage} if urls.protocol(url) != "file" else {}
    run.phase("open")
    with skip_if_unreadable(run, storage):
        return zarr.open_array(url, mode="r", **remote)


def stored_chunks(array: Any) -> tuple[int, ...]:
    """The shape of one object in the store."""
    return tuple(getattr(array, "shards", None) or array.chunks)


def read_zarr(run: Run) -> None:
    array = open_array(run, prepare(run))
    measure(run, array, stored_chunks(array))


def read_zarrs(run: Run) -> None:
    import zarr

    zarr.config.set({"codec_pipeline.path": "zarrs.ZarrsCodecPipeline"})
    # Without this it hands what it cannot read back to zarr-python, and the time is not its own.
    zarr.config.set({"codec_pipeline.strict": True})
    if run.options.concurrency and run.options.mode != "chunks":
        for bound in "minimum", "maximum":
            zarr.config.set({f"codec_pipeline.chunk_concurrent_{bound}": run.options.concurrency})
    array = open_array(run, prepare(run))
    # For a store that zarrs lacks, such as S3 through fsspec, zarr takes its own pipeline unasked.
    if getattr(array._async_array.codec_pipeline, "impl", None) is None:
        raise Skip("zarrs cannot read this store or codec, so the time would be zarr-python's")
    measure(run, array, stored_chunks(array))


def read_zarr2_store(run: Run, through_fsmap: bool) -> None:
    import fsspec
    import zarr

    if zarr_major() >= 3:
        raise Skip("install zarr<3, which has FSMap and FSStore")
    storage = prepare(run)
    url = urls.join(run.options.url, run.options.dataset)
    run.phase("open")
    with skip_if_unreadable(run, storage):
        if through_fsmap:
            store = fsspec.get_mapper(url, **storage)
        else:
            store = zarr.storage.FSStore(url, mode="r", **storage)
        array = zarr.open_array(store, mode="r")
    measure(run, array, array.chunks)


def read_fsmap(run: Run) -> None:
    read_zarr2_store(run, through_fsmap=True)


def read_fsstore(run: Run) -> None:
    read_zarr2_store(run, through_fsmap=False)


def measure_variable(run: Run, dataset: Any) -> None:
    """One variable of an xarray Dataset; by default the samples of an MDIO volume."""
    name = run.options.dataset or MDIO_SAMPLES
    if name not in dataset.variables:
        raise BadInput(f"name one of these with --dataset: {', '.join(dataset.variables)}")
    variable = dataset[name].variable
    chunks = variable.encoding.get("shards") or variable.encoding["chunks"]
    measure(run, variable, chunks, lambda part: variable[part].values)


def warm_xarray() -> None:
    """Its first indexing looks for other array libraries, by importing them."""
    import xarray

    xarray.backends.list_engines()
    xarray.Dataset({"x": ("y", [0])}, {"y": [0]})["x"][:1].load()


def read_xarray(run: Run) -> None:
    import xarray

    storage = prepare(run)
    warm_xarray()
    run.phase("open")
    with skip_if_unreadable(run, storage):
        dataset = xarray.open_zarr(
            run.options.url, chunks=None, decode_cf=False, storage_options=storage or None
        )
    measure_variable(run, dataset)


def read_mdio(run: Run) -> None:
    import mdio
    import upath
    import zarr

    if not hasattr(mdio, "open_mdio"):
        raise Skip("install multidimio>=1")
    storage = prepare(run)
    warm_xarray()
    # MDIO does not detect the format, and leaves its user to say.
    run.phase("probe")
    zarr.config.set({"default_zarr_format": 3 if is_format_3(run.options.url, storage) else 2})
    run.phase("open")
    with skip_if_unreadable(run, storage):
        dataset = mdio.open_mdio(upath.UPath(run.options.url, **storage))
    measure_variable(run, dataset)
