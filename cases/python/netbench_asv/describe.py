"""An asv suite as a netbench suite: a case for each benchmark, with named parameter values."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections import Counter
from typing import Any

from asv_runner._aux import update_sys_path
from asv_runner.discovery import disc_benchmarks

from .timer import MEASURED_PHASE

_COMMAND = ["{python}", "-m", "netbench_asv"]
_DEFAULT_TIMEOUT_S = 60  # asv's


def _literal(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _own_name(value: object) -> str | None:
    name = value.get("name") if isinstance(value, dict) else value
    return name if isinstance(name, str) and name else None


def _value_names(values: list[object], reprs: list[str]) -> list[str]:
    """A string goes by itself, a dict by its `name`, and the rest by what asv shows."""
    names = [_own_name(value) or text for value, text in zip(values, reprs)]
    if len(set(names)) < len(names):
        names = reprs
    # asv leaves the address in where an object is inside another.
    names = [re.sub(r" at 0x[0-9a-f]+>", ">", name) for name in names]
    counts = Counter(names)
    return [f"{name} ({i})" if counts[name] > 1 else name for i, name in enumerate(names)]


def _params(benchmark: Any) -> dict[str, dict[str, int]]:
    """Each value's name stands for its place in asv's list."""
    params: dict[str, dict[str, int]] = {}
    for name, values, reprs in zip(benchmark.param_names, benchmark._params, benchmark.params):
        key = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
        if not re.match(r"[A-Za-z_]", key):
            key = f"_{key}"
        while key in params or key in ("case", "python", "here", "scratch", "shared"):
            key += "_"
        params[key] = {name: i for i, name in enumerate(_value_names(values, reprs))}
    return params


def _repeat(benchmark: Any) -> int:
    """asv takes `repeat` samples in each round. Its own defaults for both are not followed."""
    repeat = getattr(benchmark, "repeat", 0)
    least = repeat[0] if isinstance(repeat, (tuple, list)) else repeat
    has_rounds = any(
        hasattr(source, key)
        for source in benchmark._attr_sources
        for key in ("rounds", "processes")
    )
    rounds = getattr(benchmark, "rounds", 1) if has_rounds else 1
    return max(1, int(least)) * max(1, rounds)


def _case(benchmark: Any, conf: dict[str, Any], folder: str) -> dict[str, object]:
    params = _params(benchmark)
    timeout_s = benchmark.timeout or conf.get("default_benchmark_timeout") or _DEFAULT_TIMEOUT_S
    root = os.path.join("{here}", _literal(folder))
    which = [root, type(benchmark).__module__, _literal(benchmark.name)]
    case: dict[str, object] = {"name": benchmark.name}
    if benchmark.pretty_name:
        case["description"] = str(benchmark.pretty_name)
    if all(params.values()):
        case["params"] = params
    else:
        case["skip"] = "one of its parameters has no values"
    cwd = "{scratch}"
    if benchmark.setup_cache_key is not None:
        key = f"{os.path.abspath(folder)} {benchmark.setup_cache_key}"
        cwd = "{shared}/" + hashlib.sha256(os.fsencode(key)).hexdigest()[:12]
        case["setup"] = [*_COMMAND, "cache", *which, cwd]
        case["setup_timeout_s"] = benchmark.setup_cache_timeout or timeout_s
    case.update(
        command=[*_COMMAND, "run", *which, cwd, *(f"{{{key}}}" for key in params)],
        env=_variables("{here}", _literal(str(conf.get("project", "")))),
        measure=MEASURED_PHASE,
        repeat=_repeat(benchmark),
        timeout_s=timeout_s,
    )
    return case


def _share_setup_timeouts(cases: list[dict[str, Any]]) -> None:
    """As under asv, a setup_cache gets the longest time that any of its benchmarks allows."""
    longest: dict[str, float] = {}
    cached = [(case["setup"][-1], case) for case in cases if "setup" in case]
    for folder, case in cached:
        longest[folder] = max(longest.get(folder, 0), case["setup_timeout_s"])
    for folder, case in cached:
        case["setup_timeout_s"] = longest[folder]


def _variables(conf_folder: str, project: str) -> dict[str, str]:
    return {"ASV": "true", "ASV_CONF_DIR": conf_folder, "ASV_PROJECT": project}


def print_suite(conf_folder: str, conf_json: str) -> None:
    conf = json.loads(conf_json)
    folder = str(conf.get("benchmark_dir", "benchmarks"))
    os.chdir(conf_folder)
    os.environ.update(_variables(os.getcwd(), str(conf.get("project", ""))))
    root = os.path.abspath(folder)
    if not os.path.isfile(os.path.join(root, "__init__.py")):
        sys.exit(f"{root} has no __init__.py; correct 'benchmark_dir', or add an empty one")

    with os.fdopen(os.dup(1), "w") as output:
        os.dup2(2, 1)  # Importing the benchmarks may print.
        update_sys_path(root)
        cases = {found.name: _case(found, conf, folder) for found in disc_benchmarks(root)}
        if not cases:
            sys.exit(f"{root} holds no benchmark; their names start with time_, track_ or peakmem_")
        _share_setup_timeouts(list(cases.values()))
        suite = {
            "description": f"The asv benchmarks of {conf.get('project', folder)}",
            "cases": [cases[name] for name in sorted(cases)],
        }
        json.dump(suite, output)
