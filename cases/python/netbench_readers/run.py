"""What a driver is handed: its options, and the marks, which are also kept for --json."""

from __future__ import annotations

import os
import sys
import time
from contextlib import ExitStack
from typing import NamedTuple

import netbench

from .options import Options


class Skip(Exception):
    """This reader cannot do this job here. The message says what would let it."""


class BadInput(Exception):
    """The user's mistake, to be told in one line."""


class Moment(NamedTuple):
    wall_s: float
    user_s: float
    system_s: float


def now() -> Moment:
    times = os.times()
    return Moment(time.perf_counter(), times.user, times.system)


class Run:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.resources = ExitStack()  # Closed in phase `exit`.
        self.has_workers = False  # Then this process's memory and CPU time are not the run's.
        self.opening_is_reading = bool(options.include_open) and not (
            options.only_opens() or options.warm
        )
        self.started_at = time.gmtime()
        self.spans = [("start", now())]
        self.metrics: dict[str, float] = {}
        self.texts: dict[str, str] = {}
        self.digest: tuple[str, str] | None = None  # Its kind, and its hex digits.

    def phase(self, name: str) -> None:
        if self.opening_is_reading and name in ("download", "open"):
            name = "read"
        if name != self.spans[-1][0]:
            self.spans.append((name, now()))
            netbench.phase(name)

    def metric(self, name: str, value: float) -> None:
        self.metrics[name] = value
        netbench.metric(name, value)

    def info(self, key: str, text: str) -> None:
        self.texts[key] = text
        netbench.info(key, text)

    def checksum(self, kind: str, digits: str) -> None:
        self.digest = kind, digits
        netbench.checksum(digits)

    def skip(self, reason: str) -> None:
        netbench.skip(reason)
        print(f"skipped: {reason}", file=sys.stderr)

    def summary(self) -> str:
        """Ends with the checksum, as `netbench read` does, so that a suite can take it."""
        times = ", ".join(
            f"{name} {end.wall_s - begin.wall_s:.3f} s"
            for (name, begin), (_, end) in zip(self.spans[1:], self.spans[2:])
        )
        return f"{times}\n{'='.join(self.digest)}" if self.digest else times
