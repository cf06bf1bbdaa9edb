"""What bench/profile and bench/profile-cost share."""
import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

BUILD = Path(os.environ.get("NETBENCH_BUILD", Path(__file__).resolve().parent.parent / "build"))
NETBENCH = str(BUILD / "netbench")
WITHOUT_PERF = str(BUILD / "tests/profile/without_perf")
TRACK = [NETBENCH, "track", "--capture", "probe", "--db", "netbench.db"]


def need(program: str) -> str:
    found = shutil.which(program)
    if not found:
        print(f"{sys.argv[0]}: {program} is missing; its first lines say what it needs",
              file=sys.stderr)
        sys.exit(2)
    return found


def peer_python() -> str:
    """The Python beside memray, which can therefore import it."""
    return need(str(Path(need("memray")).parent / "python3"))


def run(command: Sequence[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def latest(columns: str, view: str, condition: str = "1") -> list[Any]:
    """Rows of the latest run."""
    with contextlib.closing(sqlite3.connect("netbench.db")) as db:
        return db.execute(f"SELECT {columns} FROM {view} WHERE {condition} "
                          "AND run_id = (SELECT max(run_id) FROM results)").fetchall()


def verdict(holds: bool, text: str) -> bool:
    print("holds  " if holds else "MISSED ", text, flush=True)
    return holds


def run_scenes(*scenes: Callable[[], list[bool]]) -> int:
    """Runs those that the command line names, or all, in a scratch folder."""
    by_name = {scene.__name__: scene for scene in scenes}
    if not set(sys.argv[1:]) <= set(by_name):
        sys.exit(f"the scenes are: {', '.join(by_name)}")
    need(WITHOUT_PERF)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        verdicts = [each for name in sys.argv[1:] or by_name for each in by_name[name]()]
    return 0 if all(verdicts) else 1
