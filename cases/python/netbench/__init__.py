"""Marks for netbench, from Python. Outside netbench they do nothing.

    import netbench

    with netbench.phase("read"):
        data = array[:]
    netbench.metric("useful_bytes", data.nbytes)
    netbench.checksum(data)
"""

from __future__ import annotations

import atexit
import os
import time

__all__ = ["checksum", "crc32", "info", "metric", "phase", "skip"]

_BETWEEN_PHASES = "other"
_LINE_BYTES = 4096  # PIPE_BUF: longer writes of two processes could interleave.

_blocks: list[str] = []  # The phases of the `with` blocks that are open.
_idle_pid: int | None = None  # This process, while its last phase is _BETWEEN_PHASES.


def _mark(text: str) -> None:
    path = os.environ.get("NETBENCH_MARKS")
    if not path:
        return
    line = f"@{time.monotonic_ns()} {' '.join(text.split())}".encode(errors="replace")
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


def _word(name: str) -> str:
    return "_".join(name.split())


def _enter(name: str) -> None:
    global _idle_pid
    _idle_pid = os.getpid() if name == _BETWEEN_PHASES else None
    _mark(f"phase {name}")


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
    """

    def __init__(self, name: str) -> None:
        self._name = name
        _enter(name)

    def __enter__(self) -> None:
        _blocks.append(self._name)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        _blocks.pop()
        if kind is None:
            _enter(_blocks[-1] if _blocks else _BETWEEN_PHASES)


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
