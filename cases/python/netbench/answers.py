"""Asks netbench for the figures of a block that has ended. netbench-mark(1) has the protocol."""

from __future__ import annotations

import os
import select
import sys

from . import _mark

_SIGNS = {"exact": "", "estimate": "~", "lower-bound": "≥"}


class Answer:
    """What netbench said. It is empty if netbench is not there."""

    def __init__(self, text: str = "") -> None:
        self.figures: dict[str, tuple[float, str, str]] = {}  # Value, certainty, and with its unit.
        self.findings: list[str] = []
        self.internal_connections = 0  # With both ends in the case, and so in no figure.
        for line in text.split("\n"):
            kind, _, rest = line.partition(" ")
            if kind == "figure":
                name, number, certainty, shown = rest.split(" ", 3)
                value = float(number) if "." in number else int(number)
                self.figures[name] = value, certainty, shown
            elif kind == "finding":
                self.findings.append(rest)
            elif kind == "internal":
                self.internal_connections = int(rest)

    def value(self, name: str) -> float | None:
        return self.figures[name][0] if name in self.figures else None

    def is_inexact(self, name: str) -> bool:
        return name in self.figures and self.figures[name][1] != "exact"

    def show(self, name: str) -> str:
        """As netbench's tables do."""
        if name not in self.figures:
            return "-"
        _, certainty, shown = self.figures[name]
        return _SIGNS[certainty] + shown

    def _count(self, name: str, noun: str) -> str:
        return f"{self.show(name)} {noun}{'' if self.value(name) == 1 else 's'}"

    def __str__(self) -> str:
        if not self.figures:
            return "not measured, since this program was not started by netbench"
        parts = [self.show("wall_s")]
        if "requests" in self.figures:
            parts.append(self._count("requests", "request"))
        else:
            parts.append("requests not counted")
        for name, verb in (("body_bytes_down", "received"), ("body_bytes_up", "sent")):
            if self.value(name):
                parts.append(f"{self.show(name)} {verb}")
        if self.value("file_reads"):
            parts.append(self._count("file_reads", "file read"))
            parts.append(f"{self.show('file_bytes_read')} read")
        if self.value("file_writes"):
            parts.append(f"{self.show('file_bytes_written')} written")
        return " · ".join(parts)


def is_listening() -> bool:
    marks = os.environ.get("NETBENCH_MARKS")
    return bool(marks) and os.path.isdir(f"{marks}.answers")


def _await(reply: int, marks: int) -> str:
    waits = select.poll()
    waits.register(reply, select.POLLIN)
    waits.register(marks, 0)  # For the error that says that netbench has gone.
    text = b""
    while reply in dict(waits.poll()):
        more = os.read(reply, 1 << 16)
        if not more:
            return text.decode(errors="replace")
        text += more
    return ""


def ask(start_ns: int, end_ns: int, *wishes: str) -> Answer:
    if not is_listening():
        return Answer()
    if "ipykernel" in sys.modules:  # The browser's requests to Jupyter are not a cell's doing.
        wishes += ("outbound",)
    marks = os.environ["NETBENCH_MARKS"]
    number = int.from_bytes(os.urandom(7), "big")
    path = f"{marks}.answers/{number}"
    opened = []
    try:
        os.mkfifo(path, 0o600)
        try:
            opened.append(os.open(path, os.O_RDONLY | os.O_NONBLOCK))
            opened.append(os.open(marks, os.O_WRONLY | os.O_NONBLOCK))
            _mark(f"ask {number} {start_ns} {end_ns} {' '.join(wishes)}")
            return Answer(_await(*opened))
        finally:
            for descriptor in opened:
                os.close(descriptor)
            os.unlink(path)
    except OSError:
        return Answer()  # As for marks: netbench has gone, which is no fault of the program's.
