"""Brings the camera's newest frame to the screen."""

from collections.abc import Callable

import cv2
from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

from app.models.frame import Frame

_POLL_MS = 8
_COUNT_MS = 1000
_SLOW_MS, _LONGEST_REST_MS = 50, 250
_COLOR_NOISE, _DEPTH_NOISE_M = 30, 0.01


def changed_share(frame: Frame, earlier: Frame) -> float:
    """Of the pixels, those that differ by more than a sensor's noise and its flickering holes."""
    pictures = ((frame.color, earlier.color, _COLOR_NOISE), (frame.depth_m, earlier.depth_m, _DEPTH_NOISE_M))
    thinned = [
        (now[::8, ::8], then[::8, ::8], noise) for now, then, noise in pictures if now is not None and then is not None
    ]
    shares = [((cv2.absdiff(now, then) > noise) & (now > 0) & (then > 0)).mean() for now, then, noise in thinned]
    return float(max(shares, default=0.0))


class LiveFeed(QObject):
    """Polling never queues frames: a console that falls behind shows the newest."""

    arrived = Signal(object)
    counted = Signal(float)
    """Frames a second, once a second."""

    def __init__(self, latest: Callable[[], Frame | None], parent: QObject) -> None:
        super().__init__(parent)
        self.frame: Frame | None = None
        self._latest = latest
        self._frames, self._resting = 0, False
        self._counting, self._since_poll = QElapsedTimer(), QElapsedTimer()
        self._timer = QTimer(self, interval=_POLL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)

    def start(self) -> None:
        self._counting.start()
        self._since_poll.start()
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def _poll(self) -> None:
        # Where painting cannot keep up, it would take every turn of the event loop, and a motion would crawl.
        late_ms = self._since_poll.restart() - self._timer.interval()
        self._resting = late_ms > _SLOW_MS and self.frame is not None and not self._resting
        self._timer.setInterval(min(late_ms, _LONGEST_REST_MS) if self._resting else _POLL_MS)
        frame = None if self._resting else self._latest()
        if frame is not None and frame is not self.frame:
            self.frame = frame
            self._frames += 1
            self.arrived.emit(frame)
        if self._counting.hasExpired(_COUNT_MS):
            self.counted.emit(1000 * self._frames / self._counting.restart())
            self._frames = 0
