"""dask.array over zarr-python: on threads, or with --workers on a local cluster."""

from __future__ import annotations

import importlib
import logging
import sys
import tempfile
from typing import Any

from . import libraries, selection, urls, zarr_drivers
from .measure import report_array, report_sums, sum_part
from .run import BadInput, Run


def import_all(names: list[str]) -> None:
    for name in names:
        importlib.import_module(name)


def start_cluster(run: Run, workers: int, threads: int) -> None:
    """Makes the cluster dask's default scheduler, with its workers' imports done."""
    libraries.load(run, ["distributed"])
    import distributed

    run.phase("cluster")
    run.has_workers = True
    cluster = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=threads,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=run.resources.enter_context(tempfile.TemporaryDirectory()),
        memory_limit=0,  # Spilling to disk would be measured as reading.
        silence_logs=logging.ERROR,
    )
    client = distributed.Client(run.resources.enter_context(cluster))
    run.resources.enter_context(client)
    backends = urls.BACKENDS.get(urls.protocol(run.options.url), ())
    loaded = [name for name in sys.modules if name.startswith("fsspec.implementations.")]
    client.run(import_all, ["dask.array", "zarr", *backends, *loaded])


def task_chunks(factors: list[int], stored: tuple[int, ...]) -> tuple[int, ...]:
    if len(factors) not in (1, len(stored)):
        raise BadInput(f"--rechunk takes one number, or one for each of the {len(stored)} axes")
    return tuple(size * factor for size, factor in zip(stored, factors * len(stored)))


def read_dask(run: Run) -> None:
    import dask
    import dask.array
    import numpy

    options = run.options
    storage = zarr_drivers.prepare(run)
    threads = options.threads or options.concurrency
    if options.workers:
        start_cluster(run, options.workers, threads or 1)
    else:
        dask.config.set(scheduler="threads", num_workers=threads)
    # The first computation imports more of dask.
    dask.array.ones(2, chunks=1)[:].compute()

    array = zarr_drivers.open_array(run, storage)
    chunks = task_chunks(options.rechunk or [1], zarr_drivers.stored_chunks(array))
    lazy = dask.array.from_zarr(array, chunks=chunks)
    wanted = selection.parse(options.slice, lazy.shape)
    run.phase("read")
    if options.mode == "chunks":
        blocks: Any = lazy[wanted].to_delayed().flat
        report_sums(run, dask.compute(*map(dask.delayed(sum_part), blocks)))
    else:
        report_array(run, numpy.asarray(lazy[wanted].compute()))
