"""What bench/hdf5 and bench/stream share."""
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable

BUILD = os.environ.get("NETBENCH_BUILD", pathlib.Path(__file__).resolve().parent.parent / "build")
NETBENCH = f"{BUILD}/netbench"
REPEATS = 5


def netbench(*arguments: str, marks: str = "") -> None:
    """If it fails, its own line, such as the package to install, is the last word."""
    if not os.access(NETBENCH, os.X_OK):
        sys.exit(f"there is no {NETBENCH}; build it, or set NETBENCH_BUILD")
    status = subprocess.call([NETBENCH, *arguments], stdout=subprocess.DEVNULL,
                             env=os.environ | ({"NETBENCH_MARKS": marks} if marks else {}))
    if status:
        sys.exit(status if status > 0 else f"netbench {arguments[0]} died of signal {-status}")


def frames(folder: str, shape: str, *options: str) -> str:
    """Generates 32-bit photon counts, and waits until they are on disk."""
    path = f"{folder}/{len(os.listdir(folder))}.h5"
    netbench("generate", path, "--format", "hdf5", "--dtype", "uint32", "--values", "counts",
             "--shape", shape, *options)
    with open(path, "rb") as file:
        os.fsync(file.fileno())
    return path


def read(path: str, *options: str, phase: str = "read") -> tuple[float, str]:
    """The seconds that `netbench read` spends in a phase, and its checksum."""
    with tempfile.NamedTemporaryFile("r") as marks:
        netbench("read", path, "--dataset", "data", *options, marks=marks.name)
        lines = [line.split() for line in marks]
    phases = [(words[2], int(words[0][1:]) / 1e9) for words in lines if words[1] == "phase"]
    seconds = sum(end - start for (name, start), (_, end) in zip(phases, phases[1:])
                  if name == phase)
    return seconds, next(words[2] for words in lines if words[1] == "checksum")


def medians(*timers: Callable[[], float]) -> list[float]:
    """Takes turns, after one round that warms the page cache."""
    rounds = [[timer() for timer in timers] for _ in range(REPEATS + 1)][1:]
    return [statistics.median(seconds) for seconds in zip(*rounds)]


def verdict(text: str, holds: bool) -> bool:
    print(f"{text}: {'holds' if holds else 'MISSED'}", flush=True)
    return holds
