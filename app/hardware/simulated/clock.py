"""Time that passes only while somebody waits for it."""

import asyncio
import math
import time
from collections.abc import Callable

from app.hardware.devices import Clock

_TICK_S = 0.02
_CATCH_UP_S = 0.05


class SimulatedClock(Clock):
    """It ticks alike whether paced to real time or running flat out, so a seed repeats in both."""

    def __init__(self, paced: bool) -> None:
        self.on_tick: Callable[[float], None] = lambda duration_s: None
        self.paced = paced
        self._now_s = 0.0
        self._due_s = 0.0

    def now_s(self) -> float:
        return self._now_s

    async def sleep(self, duration_s: float) -> None:
        ticks = max(1, math.ceil(duration_s / _TICK_S))
        for _ in range(ticks):
            await self._tick(duration_s / ticks)

    async def _tick(self, duration_s: float) -> None:
        self._now_s += duration_s
        if self.paced:
            self._due_s = max(self._due_s, time.monotonic() - _CATCH_UP_S) + duration_s
            await asyncio.to_thread(self.on_tick, duration_s)
            await asyncio.sleep(max(0.0, self._due_s - time.monotonic()))
        else:
            self.on_tick(duration_s)
            await asyncio.sleep(0)
