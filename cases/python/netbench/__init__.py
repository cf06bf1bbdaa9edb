"""Marks for netbench, from Python. Outside netbench they do nothing.

    import netbench

    with netbench.phase("read") as read:
        data = array[:]
    print(read.requests, read.body_bytes_down)
    netbench.metric("useful_bytes", data.nbytes)
    netbench.checksum(data)
"""

from __future__ import annotations

import atexit
import os
import sys
import time

TYPE_CHECKING = False  # Importing typing would slow every case.
if TYPE_CHECKING:
    from typing import Any

    from .answers import Answer

__all__ = ["checksum", "crc32", "info", "metric", "phase", "skip"]

_BETWEEN_PHASES = "other"
_LINE_BYTES = 4096  # PIPE_BUF: longer writes of two processes could interleave.

_blocks: list[str] = []  # The phases of the `with` blocks that are open.
_idle_pid: int | None = None  # This process, while its last phase is _BETWEEN_PHASES.


def _mark(text: str) -> int:
    """Returns the mark's time."""
    now_ns = time.monotonic_ns()
    path = os.environ.get("NETBENCH_MARKS")
    if not path:
        return now_ns
    line = f"@{now_ns} {' '.join(text.split())}".encode(errors="replace")
    try:
        # Without O_NONBLOCK, a process that outlived netbench would wait here for ever.
        fifo = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK)
        try:
            os.set_blocking(fifo, True)
            os.write(fifo, line[: _LINE_BYTES - 1] + b"\n")
        finally:
            os.close(fifo)
    except OSError:
        pass  # Nobody is listening, which is no fault of the program's.
    return now_ns


def _word(name: str) -> str:
    return "_".join(name.split())


def _enter(name: str) -> int:
    global _idle_pid
    _idle_pid = os.getpid() if name == _BETWEEN_PHASES else None
    return _mark(f"phase {name}")


@atexit.register
def _mark_exit() -> None:
    # Any other phase may have been cut short, so the exit code must say whether it finished.
    if _idle_pid == os.getpid():
        _enter("exit")


class phase:
    """Starts a phase, which lasts until the next one or to the end of its `with` block.

    After the block the run is back in the enclosing block's phase, or else in `other` until the
    interpreter exits. An exception leaves the phase unfinished. Phases belong to the whole run,
    so mark them from one thread.

    Once the block has ended, the attributes below are its figures, those of the phases inside it
    included. A figure that was not measured is None, as they all are outside netbench.
    """

    wall_s: float | None
    user_s: float | None
    system_s: float | None
    requests: int | None
    connections: int | None
    packets_down: int | None
    packets_up: int | None
    wire_bytes_down: int | None
    wire_bytes_up: int | None
    body_bytes_down: int | None
    body_bytes_up: int | None
    in_flight_s: float | None
    max_concurrency: int | None
    file_reads: int | None
    file_bytes_read: int | None
    file_writes: int | None
    file_bytes_written: int | None
    peak_rss_bytes: int | None
    disk_bytes_read: int | None

    def __init__(self, name: str) -> None:
        self.name = name
        self._end_ns: int | None = None
        self._answer: Answer | None = None
        self._start_ns = _enter(name)

    def __enter__(self) -> phase:
        _blocks.append(self.name)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        _blocks.pop()
        if kind is None:
            self._end_ns = _enter(_blocks[-1] if _blocks else _BETWEEN_PHASES)
        else:
            self._end_ns = time.monotonic_ns()

    def _ask(self, *wishes: str) -> Answer:
        """Not until a figure is wanted, so that a block costs no more than its two marks."""
        if self._end_ns is None:
            raise RuntimeError(
                f"the figures of phase {self.name!r} are known once its 'with' block has ended"
            )
        if self._answer is None or wishes:
            from .answers import ask

            self._answer = ask(self._start_ns, self._end_ns, *wishes)
        return self._answer

    if not TYPE_CHECKING:  # Or a type checker would accept any name.

        def __getattr__(self, name: str) -> Any:
            if name not in phase.__annotations__:
                raise AttributeError(
                    f"a phase has no figure {name!r}; it has {', '.join(phase.__annotations__)}"
                )
            return self._ask().value(name)

    @property
    def inexact(self) -> set[str]:
        """The names of the figures that are only estimates or lower bounds."""
        return {name for name in phase.__annotations__ if self._ask().is_inexact(name)}

    @property
    def findings(self) -> list[str]:
        """What the block wasted, and how to mend it."""
        return self._ask("findings").findings

    def __repr__(self) -> str:
        return f"<phase {self.name!r}: {self._ask() if self._end_ns else 'not ended'}>"


def metric(name: str, value: float) -> None:
    """Stores a number. `useful_bytes` is the size of what the program wanted to read."""
    _mark(f"metric {_word(name)} {float(value)!r}")


def info(key: str, text: object) -> None:
    """Stores a line of text, such as a library's version."""
    _mark(f"info {_word(key)} {text}")


def checksum(value: object) -> None:
    """Gives what a suite's `checksum` is compared with: hex digits, or a CRC-32 as an integer.

    Given bytes or a NumPy array, it takes their CRC-32 as `netbench read` does.
    """
    if not os.environ.get("NETBENCH_MARKS"):
        return
    if not isinstance(value, (str, int)):
        value = crc32(value)
    _mark(f"checksum {value:08x}" if isinstance(value, int) else f"checksum {value}")


def skip(reason: str) -> None:
    """Makes the run `skipped`, provided that the program then exits with 0."""
    _mark(f"skip {reason}")


def crc32(data: object) -> int:
    """Of bytes, or of an array's items in C order, little-endian."""
    import zlib

    if not hasattr(data, "__array__"):
        return zlib.crc32(data)  # type: ignore[arg-type]
    import numpy

    array = numpy.asarray(data)
    array = numpy.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    return zlib.crc32(array.reshape(-1).view("u1"))


def load_ipython_extension(shell: Any) -> None:
    """Adds the cell magic %%netbench. `%load_ext netbench` calls this."""
    from .notebook import add_magic

    add_magic(shell)


_shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
if _shell is not None and __package__:  # This file also serves alone, for its marks.
    load_ipython_extension(_shell)
