"""Times the console from within: the new frames that it paints, and how long its thread goes without a turn."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QObject, Qt, QTimer

from app.models.frame import Frame
from app.views.console.window import Console
from app.views.speed.timing import Timing

_TURN_MS = 4


class Stopwatch(QObject):
    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._feed = console.feed
        self._painted: Frame | None = None
        self._frames = 0
        self._turn_s, self._stall_s = time.perf_counter(), 0.0
        console.camera.viewport().installEventFilter(self)
        self._new_frame = asyncio.Event()
        self._timer = QTimer(self, interval=_TURN_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._note_turn)

    @property
    def size(self) -> str:
        assert self._painted
        return f"{self._painted.intrinsics.width}×{self._painted.intrinsics.height}"

    async def next_frame(self) -> None:
        self._new_frame.clear()
        await self._new_frame.wait()

    @contextmanager
    def during(self, job: str) -> Iterator[None]:
        self._timer.start()
        self._note_turn()
        began_s, began_cpu_s, frames, self._stall_s = self._turn_s, time.process_time(), self._frames, 0.0
        yield
        self._note_turn()
        spent_s, cpu_s = self._turn_s - began_s, time.process_time() - began_cpu_s
        fps, stall_ms = (self._frames - frames) / spent_s, 1000 * self._stall_s
        Timing("console", job, self.size, 1000 * spent_s, 1000 * cpu_s, fps=fps, stall_ms=stall_ms).send()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint and self._feed.frame is not self._painted:
            self._painted, self._frames = self._feed.frame, self._frames + 1
            self._new_frame.set()
        return False

    def _note_turn(self) -> None:
        last_s, self._turn_s = self._turn_s, time.perf_counter()
        self._stall_s = max(self._stall_s, self._turn_s - last_s)
