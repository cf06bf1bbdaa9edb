"""python -m netbench_readers READER PATH_OR_URL [OPTION]..."""

from __future__ import annotations

import sys

from . import libraries, standalone
from .options import parse_options
from .run import BadInput, Run, Skip
from .table import READERS


def drive(run: Run) -> None:
    options = run.options
    reader = READERS[options.reader]
    for name in options.tuning():
        if name not in reader.takes:
            raise Skip(f"{options.reader} has no equivalent of --{name.replace('_', '-')}")
    run.phase("import")
    libraries.load(run, reader.needs)
    reader.driver(run)
    run.phase("exit")


def main() -> int:
    run = Run(parse_options({name: reader.summary for name, reader in READERS.items()}))
    status, reason = "ok", None
    try:
        # Left open, an HDF5 file can crash the interpreter's exit, and a cluster delay it.
        with run.resources:
            drive(run)
        print(run.summary())
    except Skip as skip:
        status, reason = "skipped", str(skip)
        run.skip(reason)
    except BadInput as error:
        status, reason = "failed", str(error)
        print(f"netbench_readers: {standalone.redact(reason)}", file=sys.stderr)
    except BaseException as error:
        status, reason = "failed", f"{type(error).__name__}: {error}"
        raise
    finally:
        if run.options.json:
            standalone.write_result(run, run.options.json, status, reason)
    return 2 if status == "failed" else 0


if __name__ == "__main__":
    sys.exit(main())
