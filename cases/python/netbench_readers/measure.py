"""The phase `read`, and the checksums that netbench-read(1) defines."""

from __future__ import annotations

import math
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, Callable, Iterable, Iterator, Sequence, TypeVar

import netbench

from . import selection
from .run import Run
from .selection import Selection

Item = TypeVar("Item")
Result = TypeVar("Result")


def on_threads(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> list[Result]:
    """Unlike Executor.map it draws items only as needed. Results come in any order."""
    pending = iter(items)
    lock, failed = threading.Lock(), threading.Event()

    def draw() -> Iterator[Item]:
        while not failed.is_set():
            with lock:
                drawn = list(islice(pending, 1))
            if not drawn:
                return
            yield drawn[0]

    def drain() -> list[Result]:
        try:
            return [work(item) for item in draw()]
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(threads) as pool:
        try:
            shares = [pool.submit(drain) for _ in range(threads)]
            return [result for share in shares for result in share.result()]
        finally:
            failed.set()  # Also on Ctrl-C.


def sum_part(part: Any) -> tuple[int, int]:
    """Its size in bytes, and its share of sum64."""
    import numpy

    part = numpy.asarray(part)
    part = part.astype(part.dtype.newbyteorder("<"), copy=False).ravel("K")
    return part.nbytes, int(part.view(f"<u{math.gcd(part.itemsize, 8)}").sum(dtype="u8"))


def report_sums(run: Run, sums: Sequence[tuple[int, int]]) -> None:
    run.phase("exit")
    run.metric("useful_bytes", sum(size for size, _ in sums))
    run.checksum("sum64", f"{sum(share for _, share in sums) % 2**64:016x}")


def report_array(run: Run, data: Any) -> None:
    """Ends the measured phase. `data` must be in memory already."""
    run.phase("exit")
    run.metric("useful_bytes", data.nbytes)
    run.checksum("crc32", f"{netbench.crc32(data):08x}")


def verify(run: Run, array: Any) -> None:
    """Shows that what was opened can be read. Opening has no useful bytes, so none are marked."""
    data = array[selection.parse(run.options.slice, array.shape)]
    run.checksum("crc32", f"{netbench.crc32(data):08x}")


def measure(
    run: Run,
    array: Any,
    chunks: Sequence[int] | None,
    fetch: Callable[[Selection], Any] | None = None,
) -> None:
    """Reads what --slice and --mode ask for, from anything that has a shape and NumPy's indexing.

    `fetch` is for arrays whose indexing does not itself bring the data into memory.
    """
    import numpy

    read: Callable[[Selection], Any] = fetch or array.__getitem__
    wanted = selection.parse(run.options.slice, array.shape)
    if run.options.warm:
        run.phase("warm")
        read(wanted)
    run.phase("read")
    if run.options.mode != "chunks":
        report_array(run, numpy.asarray(read(wanted)))
        return
    parts = selection.split(wanted, array.shape, chunks or array.shape)
    threads = run.options.concurrency or 1
    report_sums(run, on_threads(lambda part: sum_part(read(part)), parts, threads))
