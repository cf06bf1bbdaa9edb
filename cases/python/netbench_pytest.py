"""A pytest plugin: a phase for each test, a table of tests, and budgets.

    @pytest.mark.netbench(requests=40)
    def test_slice(): ...

Only a test's own call counts, not its fixtures. What a test has to tell travels on its report, so
that it also arrives from xdist's workers.
"""

from __future__ import annotations

import os
import zlib
from typing import TYPE_CHECKING, Any, Iterator

import pytest

import netbench

if TYPE_CHECKING:
    from netbench.answers import Answer

_NAME_BYTES = 256  # The longest name of a phase.
_TABLE_ROWS = 20
_COLUMNS = {
    "requests": "requests",
    "body_bytes_down": "received",
    "file_reads": "file reads",
    "file_bytes_read": "read",
    "wall_s": "time",
}
_BY_HEADING = {heading: name for name, heading in _COLUMNS.items()}
_OUTSIDE = "netbench did not start pytest; run: netbench track --show-output -- pytest"
_PARALLEL = "netbench cannot tell apart tests that run at the same time; run pytest with -n 0"
_OWN_SERVER = (
    "it talks to a server that pytest itself started, and netbench leaves that traffic out; "
    "start the server before netbench"
)


def _phase_name(node_id: str) -> str:
    name = node_id.encode(errors="replace")
    if len(name) <= _NAME_BYTES:
        return node_id
    return f"{name[: _NAME_BYTES - 12].decode(errors='ignore')}...{zlib.crc32(name):08x}"


def _budget(item: Any) -> dict[str, float]:
    """A test's own mark wins over that of its class or module."""
    budget: dict[str, float] = {}
    for mark in reversed(list(item.iter_markers("netbench"))):
        if mark.args or not mark.kwargs:
            pytest.fail("name a figure, as in @pytest.mark.netbench(requests=40)", pytrace=False)
        budget.update({_BY_HEADING.get(word, word): limit for word, limit in mark.kwargs.items()})
    for name, limit in budget.items():
        if name not in netbench.phase.__annotations__:
            known = ", ".join(netbench.phase.__annotations__)
            pytest.fail(f"netbench has no figure {name!r}; choose from {known}", pytrace=False)
        if not (hasattr(limit, "__float__") and limit >= 0):
            pytest.fail(
                f"the budget {name}={limit!r} must be a number from 0 up, in bytes or seconds "
                "where it has a unit, such as 5e6",
                pytrace=False,
            )
    return budget


def _doubt(answer: Answer, name: str) -> str | None:
    """Why a figure that is within its budget proves nothing."""
    is_of_packets = name.startswith(("wire_", "packets_"))
    is_of_network = not name.startswith(("wall_", "user_", "system_", "file_", "disk_", "peak_"))
    if answer.value(name) is None and is_of_packets:
        return "counting packets needs sudo; body_bytes_down and body_bytes_up do not"
    if answer.value(name) is None:
        return "this run did not measure it"
    if answer.is_inexact(name):
        return f"it is known only as {answer.show(name)}; netbench show says why"
    if is_of_network and answer.internal_connections and not answer.value(name):
        return _OWN_SERVER
    return None


class _Tests:
    def __init__(self, config: Any) -> None:
        from netbench.answers import is_listening

        self.config = config
        self.is_tracked = is_listening()
        self.is_parallel = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 0)) > 1
        self.budget: dict[str, float] = {}
        self.block: netbench.phase | None = None  # While a test is being called.
        self.told: dict[str, Any] = {}
        self.rows: list[list[Any]] = []
        self.excesses: list[str] = []  # Some of pytest's --tb styles would not show them.
        self.unchecked: dict[str, list[str]] = {}  # Tests, by the reason.

    def begin(self, item: Any) -> None:
        self.told = {}
        self.budget = _budget(item)
        if self.is_tracked and self.is_parallel and self.budget:
            pytest.fail(f"its budget cannot be checked: {_PARALLEL}", pytrace=False)
        if self.is_tracked and not self.is_parallel:
            self.block = netbench.phase(_phase_name(item.nodeid)).__enter__()

    def end(self) -> Answer | None:
        block, self.block = self.block, None
        if block is None:
            return None
        block.__exit__(None)
        answer = block._ask()
        self.told["values"] = [answer.value(name) or 0 for name in _COLUMNS]
        self.told["shown"] = [answer.show(name) for name in _COLUMNS]
        return answer

    def check_budget(self) -> None:
        answer = self.end()
        if answer is None:
            self.told["unchecked"] = [_OUTSIDE] if self.budget else []
            return
        excesses = [
            f"{name} is {value:,}, over the budget of {limit:,}"
            for name, limit in self.budget.items()
            for value in [answer.value(name)]
            if value is not None and value > limit
        ]
        if excesses:
            self.told["excess"] = "; ".join(excesses)
            pytest.fail(self.told["excess"], pytrace=False)
        doubts = {name: _doubt(answer, name) for name in self.budget}
        self.told["unchecked"] = [f"{name}: {why}" for name, why in doubts.items() if why]

    @pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
    def pytest_runtest_makereport(self, call: Any) -> Iterator[None]:
        self.end()  # The test may have raised an exception.
        outcome: Any = yield
        if call.when == "call":
            outcome.get_result().netbench = self.told

    def pytest_runtest_logreport(self, report: Any) -> None:
        told = getattr(report, "netbench", {})
        if "values" in told:
            self.rows.append([told["values"], [*told["shown"], report.nodeid]])
        if "excess" in told:
            self.excesses.append(f"{report.nodeid}: {told['excess']}")
        for reason in told.get("unchecked", []):
            self.unchecked.setdefault(reason, []).append(report.nodeid)

    def write_table(self, terminal: Any) -> None:
        rows = sorted(self.rows, reverse=True)
        shown = rows if self.config.getoption("verbose") > 0 else rows[:_TABLE_ROWS]
        table = [[*_COLUMNS.values(), "test"], *(cells for _, cells in shown)]
        widths = [max(map(len, column)) for column in zip(*table)]
        for *figures, test in table:
            terminal.line("   ".join([*map(str.rjust, figures, widths), test]))
        if len(shown) < len(rows):
            terminal.line(f"and {len(rows) - len(shown):,} more, which -v shows")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminal = terminalreporter
        was_parallel = self.config.pluginmanager.has_plugin("dsession") and not self.rows
        if self.rows or self.unchecked or (self.is_tracked and was_parallel):
            terminal.section("netbench")
        if self.rows:
            self.write_table(terminal)
        elif self.is_tracked and was_parallel:
            terminal.line(f"No test has figures of its own: {_PARALLEL}.", yellow=True)
        for excess in self.excesses:
            terminal.line(excess, red=True)
        for reason, tests in self.unchecked.items():
            for test in tests:
                terminal.line(f"{test}: its budget was not checked", yellow=True)
            terminal.line(f"  {reason}")


class _Call:
    """pytest calls a test in a hook of its own. These run just before and after that one."""

    def __init__(self, hook: Any, **order: bool) -> None:
        self.pytest_runtest_call = pytest.hookimpl(**order)(hook)


def pytest_configure(config: Any) -> None:
    config.addinivalue_line(
        "markers", "netbench(FIGURE=LIMIT, ...): under netbench, fail the test if it uses more"
    )
    if not hasattr(netbench, "__path__"):  # A lone netbench.py, which has only the marks.
        return
    tests = _Tests(config)
    config.pluginmanager.register(tests)
    config.pluginmanager.register(_Call(lambda item: tests.begin(item), tryfirst=True))
    config.pluginmanager.register(_Call(lambda: tests.check_budget(), trylast=True))
