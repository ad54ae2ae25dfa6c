"""One long job at a time, on a thread, with a bar for its progress."""

import asyncio
import threading
from collections.abc import Callable

from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QWidget

from app.controllers.loop.background import GivenUp
from app.models.errors import BadInput

_REDRAW_S = 0.1


class Work(QWidget):
    """On show only while a job runs."""

    def __init__(self) -> None:
        super().__init__(visible=False)
        self._bar, self.row = QProgressBar(textVisible=False), QHBoxLayout(self)
        self.row.setContentsMargins(0, 0, 0, 0)
        self.row.addWidget(self._bar)
        self._given_up: threading.Event | None = None

    async def run[Result](self, total: int, job: Callable[[Callable[[int], None]], Result]) -> Result:
        """The job is given `advance`, which raises once the job is cancelled."""
        if self._given_up:
            raise BadInput("Another job is running. Wait for it, or cancel it.")
        self._given_up = given_up = threading.Event()
        done = 0

        def advance(by: int) -> None:
            nonlocal done
            done += by
            if given_up.is_set():
                raise GivenUp("Cancelled.")

        running = asyncio.ensure_future(asyncio.to_thread(job, advance))
        self._bar.setMaximum(total)
        self.show()
        try:
            while not running.done():
                self._bar.setValue(done)
                await asyncio.wait([running], timeout=_REDRAW_S)
            return running.result()
        finally:
            given_up.set()
            running.cancel()
            self._given_up = None
            self.hide()

    def cancel(self) -> None:
        if self._given_up:
            self._given_up.set()
