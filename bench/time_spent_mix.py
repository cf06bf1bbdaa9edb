"""Does each named activity for a while, and prints as JSON what its own clocks say of that."""

import http.client
import json
import os
import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

truth: dict[str, float] = {}


def clocks() -> tuple[float, float, float]:
    """Seconds in all, on a core, and queueing for one."""
    with open("/proc/self/schedstat") as counts:
        return time.monotonic(), time.thread_time(), int(counts.read().split()[1]) / 1e9


@contextmanager
def doing(activity: str) -> Iterator[None]:
    """What is not CPU time is the activity's, less the wait for a core after each wake-up."""
    before = clocks()
    yield
    wall, cpu, queued = (now - then for now, then in zip(clocks(), before))
    for name, seconds in ("compute", cpu), ("core-wait", queued), (activity, wall - cpu - queued):
        truth[name] = truth.get(name, 0) + seconds


def spin(until: float) -> None:
    with doing("core-wait"):
        while time.monotonic() < until:
            sum(range(2000))


def fetch(link: http.client.HTTPConnection, path: str, until: float) -> None:
    while time.monotonic() < until:
        with doing("server-wait"):
            link.request("GET", path)
            reply = link.getresponse()
        with doing("receive"):
            reply.read()


def read_cold(until: float) -> None:
    file = os.open("cold", os.O_RDONLY)
    os.posix_fadvise(file, 0, 0, os.POSIX_FADV_RANDOM)
    size = os.fstat(file).st_size
    with doing("file-io"):
        while time.monotonic() < until:
            offset = random.randrange(size >> 20) << 20
            os.posix_fadvise(file, offset, 1 << 20, os.POSIX_FADV_DONTNEED)
            os.pread(file, 1 << 20, offset)


def main(origin: str, crowded_core: str, *steps: str) -> None:
    free_cores = os.sched_getaffinity(0) - {int(crowded_core)}
    link = http.client.HTTPConnection(origin.removeprefix("http://").rstrip("/"))
    link.connect()
    for step in steps:
        name, seconds = step.split("=")
        until = time.monotonic() + float(seconds)
        with doing("core-wait"):
            os.sched_setaffinity(0, {int(crowded_core)} if name == "crowded" else free_cores)
        if name in ("compute", "crowded"):
            spin(until)
        elif name == "cold":
            read_cold(until)
        elif name == "sleep":
            with doing("idle"):
                time.sleep(float(seconds))
        else:
            fetch(link, f"/{name}", until)
    print(json.dumps(truth), flush=True)
    os._exit(0)


main(*sys.argv[1:])
