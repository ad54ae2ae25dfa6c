"""Times the console through one simulated fold, and can save a screenshot of its first proposal.

    python benchmarks/console.py [--screenshot PNG] [--size 1366x768] [--dark] [--goal half] [--cell sim]

Run it twice: the first start compiles the simulator. Without a display, put `xvfb-run` in front.
"""

import time

STARTED_S = time.monotonic()  # Before the imports, which are most of a start.

# ruff: noqa: E402
import argparse
import asyncio
import json
import os
import tempfile

import numpy as np
import qasync
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtTest import QTest

from app.controllers.options import Options
from app.views.console.launch import FIRST_GOAL, application
from app.views.console.theme import DARK, LIGHT
from app.views.console.window import Console


class Stopwatch(QObject):
    """Notes when each new frame is painted, and when the interface's thread gets a turn."""

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.painted_s: list[float] = []
        self.turns_s: list[float] = []
        self._console, self._frame = console, None
        console.camera.viewport().installEventFilter(self)
        QTimer(self, interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=self._note_turn).start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint and self._console.feed.frame is not self._frame:
            self._frame = self._console.feed.frame
            self.painted_s.append(time.monotonic())
        return False

    def between(self, start_s: float, end_s: float) -> dict[str, float]:
        turns_s = [start_s, *(each for each in self.turns_s if start_s < each < end_s), end_s]
        return {
            "duration_s": round(end_s - start_s, 2),
            "frames_per_s": round(sum(start_s < each < end_s for each in self.painted_s) / (end_s - start_s), 1),
            "longest_stall_ms": round(1000 * np.diff(turns_s).max()),
        }

    def _note_turn(self) -> None:
        self.turns_s.append(time.monotonic())


async def measure(arguments: argparse.Namespace) -> dict[str, object]:
    console = Console(Options(cell=arguments.cell, goal=arguments.goal))
    console.set_theme(DARK if arguments.dark else LIGHT)
    console.resize(*map(int, arguments.size.split("x")))
    console.docks.arrange()
    watch = Stopwatch(console)
    operating = asyncio.ensure_future(console.operate())
    try:
        await asyncio.sleep(0.1)
        await console.folding.idle()
        proposed_s = time.monotonic()
        if not console.state.can_confirm:
            raise SystemExit(console.state.error or console.state.advice)
        await asyncio.sleep(2.1)  # The rate on show is then that of a whole second at rest.
        if arguments.screenshot:
            console.grab().save(arguments.screenshot)
        confirmed_s = time.monotonic()
        QTest.mouseClick(console.top_bar.confirm, Qt.MouseButton.LeftButton)
        await console.folding.idle()
        return {
            "first_frame_s": round(watch.painted_s[0] - STARTED_S, 2),
            "first_proposal_s": round(proposed_s - STARTED_S, 2),
            "loading": watch.between(watch.painted_s[0], proposed_s),
            "folding": watch.between(confirmed_s, time.monotonic()),
        }
    finally:
        console.close()
        await operating


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--screenshot", metavar="PNG")
    parser.add_argument("--size", default="1366x768")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--goal", default=FIRST_GOAL)
    parser.add_argument("--cell", default="sim")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, qasync.QEventLoop(application()) as loop:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = scratch  # The user's layout and sessions stay.
        asyncio.set_event_loop(loop)
        print(json.dumps(loop.run_until_complete(measure(arguments)), indent=2))


if __name__ == "__main__":
    main()
