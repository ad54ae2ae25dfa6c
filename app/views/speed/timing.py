"""One row of the speed suite, and the stopwatch that fills it in."""

import json
import os
import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

_MOST_S = 3.0
"""A job is repeated for no longer than this."""


@dataclass(frozen=True)
class Timing:
    interface: str
    job: str
    input: str
    ms: float
    cpu_ms: float
    peak_mb: float | None = None
    fps: float | None = None
    stall_ms: float | None = None

    def known(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def send(self) -> None:
        """From a child process to the suite."""
        print(json.dumps(self.known()), flush=True)


def medians_ms(work: Callable[[], object], repeats: int) -> tuple[float, float]:
    """On the clock, and on the processor with that of child processes."""
    runs: list[tuple[float, float]] = []
    while len(runs) < repeats and sum(clock_s for clock_s, _ in runs) < _MOST_S:
        began_s, began_cpu_s = time.perf_counter(), _cpu_s()
        work()
        runs.append((time.perf_counter() - began_s, _cpu_s() - began_cpu_s))
    clock_ms, cpu_ms = (1000 * statistics.median(column) for column in zip(*runs, strict=True))
    return clock_ms, cpu_ms


def peak_mb(work: Callable[[], object]) -> float:
    """Of the objects and arrays that it makes."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def _cpu_s() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
