"""Brings the camera's newest frame to the screen."""

from collections.abc import Callable

from PySide6.QtCore import QElapsedTimer, QObject, Qt, QTimer, Signal

from app.models.frame import Frame

_POLL_MS = 8
_COUNT_MS = 1000


class LiveFeed(QObject):
    """Polling never queues frames: a console that falls behind shows the newest."""

    arrived = Signal(object)
    counted = Signal(float)
    """Frames a second, once a second."""

    def __init__(self, latest: Callable[[], Frame | None], parent: QObject) -> None:
        super().__init__(parent)
        self.frame: Frame | None = None
        self._latest = latest
        self._frames = 0
        self._counting = QElapsedTimer()
        self._timer = QTimer(self, interval=_POLL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)

    def start(self) -> None:
        self._counting.start()
        self._timer.start()

    def stop(self) -> None:
        self._timer.stop()

    def _poll(self) -> None:
        frame = self._latest()
        if frame is not None and frame is not self.frame:
            self.frame = frame
            self._frames += 1
            self.arrived.emit(frame)
        if self._counting.hasExpired(_COUNT_MS):
            self.counted.emit(1000 * self._frames / self._counting.restart())
            self._frames = 0
