"""Importing a reader's libraries before anything is measured, and saying which they were."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from typing import Iterable

from .run import Run, Skip

# Where a package's name is not its module's.
PACKAGES = {"mdio": "multidimio"}
# Those that shape a result without being the reader.
SUPPORTING = ("numpy", "numcodecs", "zarr", "h5py", "hdmf", "fsspec", "aiohttp", "requests")


def is_installed(name: str) -> bool:
    spec = importlib.util.find_spec(name.partition(".")[0])
    # One with no origin is only a folder of that name, perhaps of data.
    return spec is not None and spec.origin is not None


def version(name: str) -> str:
    text = getattr(sys.modules[name], "__version__", None)
    if text:
        return str(text)
    from importlib import metadata

    try:
        return metadata.version(PACKAGES.get(name, name))
    except metadata.PackageNotFoundError:
        return "unknown"


def require(names: Iterable[str]) -> None:
    tops = (name.partition(".")[0] for name in names)
    missing = [PACKAGES.get(top, top) for top in tops if not is_installed(top)]
    if missing:
        raise Skip(f"install {' and '.join(missing)} for {sys.executable}")


def load(run: Run, names: Iterable[str]) -> None:
    """Imports modules and reports their versions, or skips the run, naming all that are missing."""
    run.info("python", sys.version.split()[0])
    run.info("interpreter", os.path.abspath(sys.executable))
    names = list(names)
    require(names)
    for name in names:
        importlib.import_module(name)
    for top in dict.fromkeys([*(name.partition(".")[0] for name in names), *SUPPORTING]):
        if top in sys.modules and top not in run.texts:
            run.info(top, version(top))
