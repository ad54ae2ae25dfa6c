"""Times the console through a drag and a simulated fold, and can save a screenshot of its first proposal.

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
from collections.abc import Callable

import numpy as np
import qasync
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtTest import QTest

from app.controllers.options import Options
from app.models.action import Action
from app.models.layers import GhostLayer
from app.views.console.launch import application
from app.views.console.theme import DARK, LIGHT
from app.views.console.window import Console


class PaintWatcher(QObject):
    def __init__(self, painted: Callable[[], None]) -> None:
        super().__init__()
        self._painted = painted

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Paint:
            self._painted()
        return False


class Stopwatch(QObject):
    """Notes when each new frame is painted, and when the interface's thread gets a turn."""

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self.painted_s: list[float] = []
        self.cpu_s: list[tuple[float, float]] = []
        """At each painted frame: that of the process, and of the interface's thread."""
        self.turns_s: list[float] = []
        self._console, self._frame = console, None
        self._watcher = PaintWatcher(self._note_paint)
        console.camera.viewport().installEventFilter(self._watcher)
        QTimer(self, interval=2, timerType=Qt.TimerType.PreciseTimer, timeout=self._note_turn).start()

    def _note_paint(self) -> None:
        if self._console.feed.frame is not self._frame:
            self._frame = self._console.feed.frame
            self.painted_s.append(time.monotonic())
            self.cpu_s.append((time.process_time(), time.thread_time()))

    def between(self, start_s: float, end_s: float) -> dict[str, float]:
        turns_s = [start_s, *(each for each in self.turns_s if start_s < each < end_s), end_s]
        cpu_s = [cpu_s for at_s, cpu_s in zip(self.painted_s, self.cpu_s, strict=True) if start_s < at_s < end_s]
        process_ms, interface_ms = 1000 * np.diff(cpu_s, axis=0).mean(axis=0)
        return {
            "duration_s": round(end_s - start_s, 2),
            "frames_per_s": round(len(cpu_s) / (end_s - start_s), 1),
            "longest_stall_ms": round(1000 * np.diff(turns_s).max()),
            "cpu_ms_per_frame": round(process_ms, 1),
            "interface_cpu_ms_per_frame": round(interface_ms, 1),
        }

    def _note_turn(self) -> None:
        self.turns_s.append(time.monotonic())


async def ghost_lag(console: Console) -> dict[str, float]:
    """Drags a place to and fro at a mouse's rate, timing each position until a ghost of it or a later one is drawn."""
    folding, tracker = console.folding, console.folding._station.policy
    preview, previews_s, shows = tracker.preview, [], {}

    def timed_preview(moves: Action) -> GhostLayer | None:
        began_s, began_cpu_s = time.monotonic(), time.thread_time()
        ghost = preview(moves)
        previews_s.append((time.monotonic() - began_s, time.thread_time() - began_cpu_s))
        shows[ghost] = moves
        return ghost

    tracker.preview = timed_preview
    pick_px, place_px = np.array([console.state.moves[0].pick_px, console.state.moves[0].place_px])
    sent: list[tuple[Action, float]] = []
    lags_s: list[float] = []

    def note_paint() -> None:
        moves = shows.pop(console.state.ghost, None)
        newest = next((index for index, (each, _) in enumerate(sent) if each is moves), -1)
        lags_s.extend(time.monotonic() - sent_s for _, sent_s in sent[len(lags_s) : newest + 1])

    console.camera.viewport().installEventFilter(watcher := PaintWatcher(note_paint))
    for share in 0.15 * (1 - np.cos(np.linspace(0.2, 4 * np.pi, 180))):
        sent_s = time.monotonic()
        folding.drag(0, "place", tuple(place_px + share * (pick_px - place_px)), done=False)
        sent.append((console.state.moves, sent_s))
        await asyncio.sleep(sent_s + 1 / 60 - time.monotonic())
    await folding.idle()
    console.camera.viewport().removeEventFilter(watcher)
    tracker.preview = preview
    folding.undo()
    await folding.idle()
    (preview_ms, preview_cpu_ms), lags_ms = 1000 * np.median(previews_s, axis=0), 1000 * np.array(lags_s)
    return {
        "median_lag_ms": round(np.median(lags_ms)),
        "95th_percentile_lag_ms": round(np.percentile(lags_ms, 95)),
        "preview_ms": round(preview_ms),
        "preview_cpu_ms": round(preview_cpu_ms),
    }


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
        dragged_s, lag = time.monotonic(), await ghost_lag(console)
        confirmed_s = time.monotonic()
        QTest.mouseClick(console.top_bar.confirm, Qt.MouseButton.LeftButton)
        await console.folding.idle()
        if console.state.error:
            raise SystemExit(console.state.error)
        return {
            "first_frame_s": round(watch.painted_s[0] - STARTED_S, 2),
            "first_frame_cpu_s": round(watch.cpu_s[0][0], 2),
            "first_proposal_s": round(proposed_s - STARTED_S, 2),
            "loading": watch.between(watch.painted_s[0], proposed_s),
            "resting": watch.between(proposed_s, dragged_s),
            "dragging": watch.between(dragged_s, confirmed_s) | lag,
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
    parser.add_argument("--goal")
    parser.add_argument("--cell", default="sim")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, qasync.QEventLoop(application()) as loop:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = scratch  # The user's layout and sessions stay.
        asyncio.set_event_loop(loop)
        print(json.dumps(loop.run_until_complete(measure(arguments)), indent=2))


if __name__ == "__main__":
    main()
