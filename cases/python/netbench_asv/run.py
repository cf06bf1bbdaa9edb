"""One sample of one combination, in this process, with only the benchmark's call measured."""

from __future__ import annotations

import importlib.util
import os
import sys
import time

import netbench

from .timer import MEASURED_PHASE, time_calls

TYPE_CHECKING = False  # Every run would pay for importing typing, as it would for pickle.
if TYPE_CHECKING:
    from typing import Any, Callable

_CACHE_FILE = "cache.pickle"
_RAW_SCRIPT = """
import sys
from netbench_asv.timer import time_calls
time_calls(sys.stdin.read(), int(sys.argv[1]), setup=sys.argv[2])
"""


def _find(root: str, kind: str, name: str) -> Any:
    """`kind` is the module that defines this kind of benchmark.

    Imported as usual, asv_runner.benchmarks loads every kind, with NumPy, and searches all
    installed packages for more. That takes several times as long as the rest of a run.
    """
    spec = importlib.util.find_spec("asv_runner.benchmarks")
    assert spec
    kinds: Any = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = kinds
    setattr(sys.modules["asv_runner"], "benchmarks", kinds)
    kinds.benchmark_types = importlib.import_module(kind).export_as_benchmark
    from asv_runner.discovery import get_benchmark_from_name

    return get_benchmark_from_name(os.path.normpath(root), name)


def fill_cache(root: str, kind: str, name: str, folder: str) -> None:
    """Calls setup_cache in a new folder, unless an earlier run's setup has."""
    import pickle

    path = os.path.join(folder, _CACHE_FILE)
    if os.path.exists(path):
        return
    if os.path.exists(folder):
        sys.exit("setup_cache failed in an earlier run of this batch; see that run for the cause")
    os.mkdir(folder)
    os.chdir(folder)
    cache = _find(root, kind, name).do_setup_cache()
    with open(f"{path}.part", "wb") as file:
        pickle.dump(cache, file)
    os.rename(f"{path}.part", path)


def _choose(benchmark: Any, indices: tuple[str, ...]) -> None:
    if len(indices) != len(benchmark._params) or any(
        int(index) >= len(values) for index, values in zip(indices, benchmark._params)
    ):
        sys.exit(f"the parameters of {benchmark.name} have changed; start a new batch")
    benchmark._current_params = tuple(
        values[int(index)] for index, values in zip(indices, benchmark._params)
    )


def _load_cache(benchmark: Any) -> None:
    import pickle

    with open(_CACHE_FILE, "rb") as file:
        cache = pickle.load(file)
    if hasattr(benchmark, "set_cache"):
        benchmark.set_cache(cache)
    elif cache is not None:  # asv_runner 0.2.1 and before
        benchmark.insert_param(cache)


def _noting_skips(setup: Callable[..., object], reasons: list[str]) -> Callable[..., object]:
    """asv_runner says only that a setup skipped its benchmark, and not why."""

    def call(*params: object) -> object:
        try:
            return setup(*params)
        except NotImplementedError as error:
            reasons.append(str(error) or "its setup raised NotImplementedError")
            raise

    return call


def _time(benchmark: Any, *params: object) -> None:
    def call() -> None:
        benchmark.func(*params)

    if benchmark.warmup_time > 0:
        netbench.phase("warmup")
        end = time.monotonic() + benchmark.warmup_time
        while time.monotonic() < end:
            for _ in range(benchmark.number or 1):
                call()
            benchmark.do_teardown()
            benchmark.do_setup()
    time_calls(call, benchmark.number or 1, benchmark.timer)


def _time_raw(benchmark: Any, *params: object) -> None:
    import subprocess
    import textwrap

    source = benchmark.func(*params)
    code, setup = map(textwrap.dedent, source if isinstance(source, tuple) else (source, ""))
    child = subprocess.run(
        [sys.executable, "-c", _RAW_SCRIPT, str(benchmark.number or 1), setup],
        input=code,
        text=True,
        env={**os.environ, **(getattr(benchmark, "_timeraw_env", None) or {})},
    )
    if child.returncode:
        sys.exit(1)  # Its traceback stays the last thing on stderr.


def _marking(function: Callable[..., object]) -> Callable[..., object]:
    def call(*params: object) -> object:
        netbench.phase(MEASURED_PHASE)
        value = function(*params)
        netbench.phase("teardown")
        return value

    return call


def _store_value(benchmark: Any, value: Any) -> None:
    """Under the names that `netbench import` gives asv's own results."""
    name = "size_bytes" if benchmark.type == "memory" else "value"
    netbench.info("unit", benchmark.unit)
    if hasattr(value, "__float__") and value - value == 0:
        netbench.metric(name, value)
    elif isinstance(value, float) and value != value:
        netbench.skip("it returned NaN")
    else:
        netbench.info(name, value)


def _measure(benchmark: Any) -> None:
    timer = {"TimeBenchmark": _time, "TimerawBenchmark": _time_raw}.get(type(benchmark).__name__)
    if timer:
        benchmark.run = lambda *params: timer(benchmark, *params)
        benchmark.do_run()
    else:
        benchmark.func = _marking(benchmark.func)
        _store_value(benchmark, benchmark.do_run())


def run_combination(root: str, kind: str, name: str, folder: str, *indices: str) -> None:
    netbench.phase("import")
    os.chdir(folder)
    benchmark = _find(root, kind, name)
    from asv_runner.benchmarks.mark import SkipNotImplemented

    _choose(benchmark, indices)
    netbench.info("interpreter", sys.executable)
    if benchmark._current_params in benchmark._skip_tuples:
        return netbench.skip("the benchmark skips these parameters")

    netbench.phase("setup")
    if benchmark.setup_cache_key is not None:
        _load_cache(benchmark)
    reasons: list[str] = []
    benchmark._setups = [_noting_skips(setup, reasons) for setup in benchmark._setups]
    skipped = benchmark.do_setup()
    try:
        if not skipped:
            _measure(benchmark)
    except SkipNotImplemented as error:
        reasons.append(str(error) or "it raised SkipNotImplemented")
    finally:
        benchmark.do_teardown()
    if reasons:
        netbench.skip(reasons[0])
    netbench.phase("exit")
