"""The result of a driver that runs without netbench, as `netbench import` takes it."""

from __future__ import annotations

import json
import os
import platform
import re
import shlex
import sys
import time

from . import machine
from .run import Run, now

FORMAT_VERSION = 1
REDACTED = "REDACTED"
# Over HTTP, a user with no password may be a token; in abfs:// it is a container.
CREDENTIALS = re.compile(r"(?:(?<=http://)|(?<=https://)|(?<=://)[^/@\s:]*:)[^/@\s]*(?=@)", re.I)
QUERY_VALUE = re.compile(r"([?&][\w.~%-]+=)[^&\s'\"]+")


def redact(text: str) -> str:
    """The file is made to be sent to others, so it errs on the side of hiding."""
    return QUERY_VALUE.sub(rf"\1{REDACTED}", CREDENTIALS.sub(REDACTED, text))


def command_line() -> str:
    words = ["python", "-m", "netbench_readers"]
    for before, word in zip(sys.argv, sys.argv[1:]):
        if before == "--storage-option" or word.startswith("--storage-option="):
            word = re.sub(r"^((?:--storage-option=)?[^=]*=).*", rf"\1{REDACTED}", word, flags=re.S)
        words.append(redact(word))
    return shlex.join(words)


def parameters(run: Run) -> dict[str, object]:
    return {
        name: redact(value) if isinstance(value, str) else value
        for name, value in sorted(run.options.given().items())
        if name not in ("json", "name", "storage_option")
    }


def phases(run: Run, exited_well: bool) -> list[dict[str, object]]:
    """A name that comes again accumulates, as under netbench."""
    ends = [moment for _, moment in run.spans[1:]] + [now()]
    starts_s: dict[str, float] = {}
    spent_s: dict[str, list[float]] = {}
    for (name, begin), end in zip(run.spans, ends):
        starts_s.setdefault(name, begin.wall_s - run.spans[0][1].wall_s)
        so_far = spent_s.get(name, [0.0] * len(begin))
        spent_s[name] = [total + later - first for total, first, later in zip(so_far, begin, end)]
    return [
        {
            "phase": name,
            "start_s": starts_s[name],
            "wall_s": wall_s,
            "user_s": None if run.has_workers else user_s,
            "system_s": None if run.has_workers else system_s,
            "finished": exited_well or name != run.spans[-1][0],
        }
        for name, (wall_s, user_s, system_s) in spent_s.items()
    ]


def write_result(run: Run, path: str, status: str, reason: str | None) -> None:
    names = [name for name, _ in run.spans]
    measured = "open" if "open" in names and "read" not in names and status == "ok" else "read"
    timed = phases(run, exited_well=status != "failed")
    total_s = now().wall_s - run.spans[0][1].wall_s
    result = {
        "netbench_driver": FORMAT_VERSION,
        "case": run.options.name or measured,
        "params": parameters(run),
        "command": command_line(),
        "started_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", run.started_at),
        "machine": {
            "name": platform.node() or None,
            "cpu": machine.cpu_name(),
            "cores": os.cpu_count(),
            "memory_bytes": machine.memory_bytes(),
            "kernel": f"{platform.system()} {platform.release()}",
        },
        "status": status,
        "reason": reason and redact(reason),
        "measure": measured,
        "phases": timed,
        "total_s": total_s,
        "peak_rss_bytes": None if run.has_workers else machine.peak_rss_bytes(),
        "checksum": run.digest and run.digest[1],
        "metrics": run.metrics,
        "info": run.texts,
    }
    with open(path, "w", encoding="utf-8") as file:
        print(json.dumps(result, indent=1), file=file)
