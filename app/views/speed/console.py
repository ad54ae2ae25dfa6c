"""The speed suite's operator: it opens the console through the command line, works it, and reports its timings.

python -m app.views.speed.console start SPAWNED_S [OPTION...]
python -m app.views.speed.console work REPEATS STEPS DATA [OPTION...]
"""

import asyncio
import math
import sys
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, QTimer

from app.hardware.locks import give_way_to_armed_cells
from app.models.frame import Frame
from app.views.cli.main import main, prepare
from app.views.speed.timing import Timing, medians_ms

if TYPE_CHECKING:
    from app.views.console.window import Console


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


_LONGEST_TRAINING_S = 20


async def start(console: Console, watch: Stopwatch, spawned_s: str) -> None:
    def report(job: str) -> None:
        Timing("console", job, watch.size, 1000 * (time.time() - float(spawned_s)), 1000 * time.process_time()).send()

    await watch.next_frame()
    report("first live frame")
    with watch.during("loading"):
        await _settled(console)
    report("first proposal")


async def work(console: Console, watch: Stopwatch, repeats: str, steps: str, data: str) -> None:
    folding = console.folding
    await watch.next_frame()
    console.resize(1366, 768)
    console.docks.arrange()
    await _settled(console)
    console.camera.keypoints.chosen = True
    with watch.during("watching"):
        await asyncio.sleep(2)
    with watch.during("dragging a place"):
        await _drag(console)
    with watch.during("planning for new towels"):
        for _ in range(math.ceil(int(repeats) / 12)):
            folding.new_towel()
            await _settled(console)
    with watch.during("folding and saving"):
        folding.confirm(console.state.offer)
        await _settled(console)
    with watch.during("choosing a goal"):
        await _browse_goals(console)
    with watch.during("training"):
        await _train(console, Path(data), int(repeats))
    for count in (10, int(steps)):
        _add_a_step(console, count)


async def _settled(console: Console) -> None:
    await console.folding.idle()
    if console.state.proposal is None:
        raise RuntimeError(console.state.error)


async def _drag(console: Console) -> None:
    """To and fro at a mouse's rate, with the expected result following."""
    (pick_x, pick_y), (x, y) = console.state.moves[0].pick_px, console.state.moves[0].place_px
    for tick in range(120):
        share = 0.15 * (1 - math.cos(tick / 10))
        console.folding.drag(0, "place", (x + share * (pick_x - x), y + share * (pick_y - y)), done=False)
        await asyncio.sleep(1 / 60)
    console.folding.undo()
    await _settled(console)


async def _browse_goals(console: Console) -> None:
    """Until the last picture is there."""
    from app.views.console.picker import Picker

    console.commands["goal"].trigger()
    while not ((picker := console.findChild(Picker)) and picker.has_pictures):
        await asyncio.sleep(0.05)
    picker.reject()


async def _train(console: Console, data: Path, steps: int) -> None:
    from app.views.console.training.window import open_training

    window = await open_training(console, "flow", [data])
    window.commands["train"].trigger()
    until_s = time.monotonic() + _LONGEST_TRAINING_S
    while time.monotonic() < until_s and not (window.job and len(window.job.progress.curve) >= steps):
        await asyncio.sleep(0.05)
    if not window.job or window.job.progress.error:
        raise RuntimeError(window.news.text())


def _add_a_step(console: Console, count: int) -> None:
    """To the timeline and the plots of a session that has this many."""
    state = console.state

    def show() -> None:
        nonlocal state
        state = replace(state, steps=(*state.steps, replace(state.steps[-1], number=len(state.steps) + 1)))
        console.docks.show_state(state)
        for panel in (console.docks.timeline, console.docks.plot):
            panel.viewport().repaint()

    state = replace(state, steps=state.steps[-1:] * (count - 1))
    show()
    Timing("console", "show a new step", f"{count} steps", *medians_ms(show, 3)).send()


async def _operate(script: str, arguments: Sequence[str], failures: list[Exception]) -> None:
    from PySide6.QtWidgets import QApplication

    from app.views.console.window import Console

    console = next(each for each in QApplication.topLevelWidgets() if isinstance(each, Console))
    try:
        await {"start": start, "work": work}[script](console, Stopwatch(console), *arguments)  # type: ignore[operator]
    except Exception as error:
        failures.append(error)
    finally:
        console.close()


def _run(script: str, *rest: str) -> None:
    prepare()
    give_way_to_armed_cells()
    from PySide6.QtCore import QTimer

    from app.views.console.launch import application

    own = list(takewhile(lambda argument: not argument.startswith("--"), rest))
    failures: list[Exception] = []
    sys.argv[1:] = rest[len(own) :]
    QTimer.singleShot(0, application(), lambda: asyncio.ensure_future(_operate(script, own, failures)))
    try:
        main()
    finally:
        if failures:
            traceback.print_exception(failures[0])
            sys.exit(2)


if __name__ == "__main__":
    _run(*sys.argv[1:])
