"""h5py's ways past one thread: raw chunks decoded on threads, and worker processes."""

from __future__ import annotations

import math
import mmap
import zlib
from typing import Any, Callable, Sequence

from . import libraries, selection
from .measure import on_threads, report_array
from .run import BadInput, Run, Skip
from .selection import Selection

DEFLATE, SHUFFLE, BITSHUFFLE = 1, 2, 32008
BITSHUFFLE_LZ4 = 2  # The fifth of that filter's values.
BITSHUFFLE_HEADER_BYTES = 12  # The chunk's size in 8 bytes and a block's in 4, big-endian.


def filters_of(dataset: Any) -> list[tuple[int, Sequence[int]]]:
    properties = dataset.id.get_create_plist()
    filters = map(properties.get_filter, range(properties.get_nfilters()))
    return [(number, values) for number, _, values, _ in filters]


def is_converted(dataset: Any) -> bool:
    """Whether NumPy would misread the stored bytes, as those of a 12-bit integer."""
    from h5py import h5t

    stored = dataset.id.get_type()
    if stored.get_class() == h5t.STRING:
        return bool(stored.get_strpad() == h5t.STR_SPACEPAD)
    is_number = stored.get_class() in (h5t.INTEGER, h5t.FLOAT)
    return is_number and not stored.equal(h5t.py_create(dataset.dtype))


def is_filled(dataset: Any) -> bool:
    """If not, libhdf5 skips unwritten chunks, and h5py's own indexing gives zeros for them."""
    from h5py import h5d

    return bool(dataset.id.get_create_plist().get_fill_time() != h5d.FILL_TIME_NEVER)


def inflate(raw: Any, _: Any) -> Any:
    return zlib.decompress(raw)


def unshuffle(raw: Any, dtype: Any) -> Any:
    import numpy

    return numpy.frombuffer(raw, "u1").reshape(dtype.itemsize, -1).T.ravel()


def unbitshuffle_lz4(raw: Any, dtype: Any) -> Any:
    import bitshuffle
    import numpy

    items = int.from_bytes(raw[:8], "big") // dtype.itemsize
    block_items = int.from_bytes(raw[8:BITSHUFFLE_HEADER_BYTES], "big") // dtype.itemsize
    blocks = numpy.frombuffer(raw, "u1", offset=BITSHUFFLE_HEADER_BYTES)
    return bitshuffle.decompress_lz4(blocks, (items,), dtype, block_items)


DECODERS = {DEFLATE: inflate, SHUFFLE: unshuffle, BITSHUFFLE: unbitshuffle_lz4}


def chunk_reader(run: Run, dataset: Any) -> Callable[[Selection], Any]:
    """A function that reads a part of one chunk, holding h5py's lock only for the raw bytes."""
    import numpy

    dtype, chunks, filters = dataset.dtype, dataset.chunks, filters_of(dataset)
    if not chunks:
        raise Skip("read_direct_chunk needs a chunked dataset")
    if is_converted(dataset):
        raise Skip("only libhdf5 converts this dataset's items; use --method library")
    for number, values in filters:
        if number not in DECODERS or number == BITSHUFFLE and values[4:5] != (BITSHUFFLE_LZ4,):
            raise Skip(f"--method direct cannot decode HDF5 filter {number}; use --method library")
        if number == BITSHUFFLE:
            run.phase("import")
            libraries.load(run, ["bitshuffle"])

    fill = dataset.fillvalue if is_filled(dataset) else numpy.zeros((), dtype)

    def read(part: Any) -> Any:
        corner = tuple(axis.start // size * size for axis, size in zip(part, chunks))
        try:
            left_out, raw = dataset.id.read_direct_chunk(corner)
        except (OSError, RuntimeError):
            if dataset.id.get_chunk_info_by_coord(corner).byte_offset is not None:
                raise
            return fill
        for place, (number, _) in reversed(list(enumerate(filters))):
            if not left_out >> place & 1:
                raw = DECODERS[number](raw, dtype)
        inside = tuple(slice(a.start - at, a.stop - at, a.step) for a, at in zip(part, corner))
        return numpy.frombuffer(raw, dtype).reshape(chunks)[inside]

    return read


class Result:
    """The selection in memory, with an axis of 1 for each index, filled a part at a time."""

    def __init__(self, wanted: Selection, dataset: Any, is_shared: bool) -> None:
        import numpy

        self.axes = list(map(selection.axis_range, wanted, dataset.shape))
        if any(axis.step < 0 for axis in self.axes):
            raise BadInput("--slice: h5py takes no negative step")
        shape = tuple(map(len, self.axes))
        size_bytes = math.prod(shape) * dataset.dtype.itemsize
        pages = mmap.mmap(-1, size_bytes) if is_shared and size_bytes else None
        self.array = numpy.ndarray(shape, dataset.dtype, pages)
        if not is_filled(dataset):
            self.array[...] = numpy.zeros((), dataset.dtype)

    def place_of(self, part: Any) -> Selection:
        return tuple(
            slice(axis.index(piece.start), math.ceil((piece.stop - axis.start) / axis.step))
            for axis, piece in zip(self.axes, part)
        )


def read_directly(run: Run, dataset: Any, wanted: Selection, result: Result) -> None:
    read = chunk_reader(run, dataset)

    def copy(part: Selection) -> None:
        result.array[result.place_of(part)] = read(part)

    parts = selection.split(wanted, dataset.shape, dataset.chunks)
    run.phase("read")
    on_threads(copy, parts, run.options.threads or 1)


worker: dict[str, Any] = {}  # In a worker process: its dataset, and the result.


def start_worker(path: str, name: str, cache_bytes: int | None, result: Result, ready: Any) -> None:
    import h5py

    worker.update(dataset=h5py.File(path, "r", rdcc_nbytes=cache_bytes)[name], result=result)
    ready.wait()


def read_in_worker(part: Selection) -> None:
    result = worker["result"]
    worker["dataset"].read_direct(result.array, part, result.place_of(part))


def start_workers(run: Run, dataset: Any, result: Result, processes: int) -> Any:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    if "fork" not in multiprocessing.get_all_start_methods():
        raise Skip("--processes needs fork, which this system lacks")
    run.phase("cluster")
    run.has_workers = True
    context = multiprocessing.get_context("fork")
    settings = dataset.file.filename, dataset.name, run.options.chunk_cache
    dataset.file.close()  # Or libhdf5 would give the workers this descriptor, and its one offset.
    pool = ProcessPoolExecutor(
        processes, context, start_worker, (*settings, result, context.Barrier(processes))
    )
    run.resources.enter_context(pool)
    for started in [pool.submit(int) for _ in range(processes)]:
        started.result()
    return pool


def measure_frames(run: Run, dataset: Any, is_direct: bool) -> None:
    options, shape = run.options, dataset.shape
    if is_direct and (options.processes or options.batch or options.method == "library"):
        raise BadInput(
            "--method direct and --threads read raw chunks, so they cannot be used with "
            "--processes, --batch or --method library"
        )
    if options.mode == "chunks" or not shape:
        raise BadInput(
            "--method direct, --threads, --processes and --batch cannot be used with "
            "--mode chunks, or on a scalar"
        )
    wanted = selection.parse(options.slice, shape)
    result = Result(wanted, dataset, is_shared=bool(options.processes))
    frames = options.batch or (dataset.chunks or (1,))[0]
    batches = selection.split(wanted, shape, (frames, *shape[1:]))
    if is_direct:
        read_directly(run, dataset, wanted, result)
    elif options.processes:
        pool = start_workers(run, dataset, result, options.processes)
        run.phase("read")
        list(pool.map(read_in_worker, batches))
    else:
        run.phase("read")
        for part in batches:
            dataset.read_direct(result.array, part, result.place_of(part))
    report_array(run, result.array)
