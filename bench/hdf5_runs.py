"""What bench/hdf5 and bench/stream share."""
import os
import pathlib
import statistics
import subprocess
import tempfile
from collections.abc import Callable

BUILD = os.environ.get("NETBENCH_BUILD", pathlib.Path(__file__).resolve().parent.parent / "build")
NETBENCH = f"{BUILD}/netbench"
REPEATS = 5


def frames(folder: str, shape: str, *options: str) -> str:
    """Generates 32-bit photon counts, and waits until they are on disk."""
    path = f"{folder}/{len(os.listdir(folder))}.h5"
    subprocess.run([NETBENCH, "generate", path, "--format", "hdf5", "--dtype", "uint32", "--values",
                    "counts", "--shape", shape, *options], check=True, stdout=subprocess.DEVNULL)
    with open(path, "rb") as file:
        os.fsync(file.fileno())
    return path


def read(path: str, *options: str, phase: str = "read") -> tuple[float, str]:
    """The seconds that `netbench read` spends in a phase, and its checksum."""
    with tempfile.NamedTemporaryFile("r") as marks:
        subprocess.run([NETBENCH, "read", path, "--dataset", "data", *options], check=True,
                       stdout=subprocess.DEVNULL, env=os.environ | {"NETBENCH_MARKS": marks.name})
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
