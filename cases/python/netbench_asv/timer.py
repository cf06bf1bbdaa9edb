"""Times calls as asv does, with timeit. It imports little, for the sake of timeraw_ benchmarks."""

from __future__ import annotations

import timeit

import netbench

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Callable

MEASURED_PHASE = "call"


def time_calls(
    call: Callable[[], object] | str,
    number: int,
    clock: Callable[[], float] = timeit.default_timer,
    setup: str = "pass",
) -> None:
    started = False

    def marking_clock() -> float:
        """timeit reads its clock twice: after `setup`, and after the last call."""
        nonlocal started
        if not started:
            started = True
            netbench.phase(MEASURED_PHASE)
            return clock()
        end = clock()
        netbench.phase("teardown")
        return end

    seconds = timeit.Timer(call, setup, marking_clock).timeit(number)
    netbench.metric("number", number)
    netbench.metric("seconds_per_call", seconds / number)
