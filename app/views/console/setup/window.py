"""The set-up's window. It is not modal and no dialog, so Esc stops motion and closes nothing."""

import asyncio
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QCloseEvent, QKeySequence
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from app.controllers.calibration.guide import Guide
from app.controllers.calibration.prompts import Abandoned, Answer, Choice, Question, SetupStep
from app.controllers.calibration.verify import Review
from app.controllers.calibration.wizard import set_up
from app.hardware.cell_file import DEFAULT_CELL
from app.models.layout import Mode
from app.views.console.actions import CommandButton
from app.views.console.host import Host
from app.views.console.keys import KeyGuard
from app.views.console.labels import plain_label
from app.views.console.panels.feed import LiveFeed
from app.views.console.screen import show_on_screen, size_for_screen
from app.views.console.setup.page import Page
from app.views.console.setup.viewer import Viewer
from app.views.console.theme import set_tone

_PAGE_WIDTH = 500


async def run_setup(console: Host) -> None:
    """The console lets go of a real cell for the set-up, and then takes up the one that it has made.

    From a rehearsal, the set-up is rehearsed too.
    """
    mode, rehearse = console.state.mode, console.folding.rehearses
    start = console.folding.cell_spec if mode in (Mode.LIVE, Mode.REHEARSAL) else None
    if mode is Mode.LIVE:
        console.folding.choose_cell(DEFAULT_CELL)
        await console.folding.idle()
    window = SetupWindow(console, rehearse)
    console.commands["stop"].triggered.connect(window.guide.stop)
    try:
        outcome = await window.operate(str(start) if isinstance(start, str | Path) else None)
    finally:
        console.commands["stop"].triggered.disconnect(window.guide.stop)
    if outcome.cell and outcome.hovered:
        console.folding.choose_cell(outcome.cell, rehearse)


class SetupWindow(QWidget):
    def __init__(self, parent: QWidget, rehearse: bool = False) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.guide = Guide(self, rehearse)
        self.viewer = Viewer(self)
        self.page: Page | None = None
        self.mode = plain_label(name="mode")
        self._steps = {step: plain_label(f"{number} {step}", "step") for number, step in enumerate(SetupStep, start=1)}
        self._feed = LiveFeed(self.guide.frame, self)
        self._closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        stop = QAction("Stop motion", self, shortcut=QKeySequence("Esc"))
        stop.triggered.connect(self.guide.stop)
        self.stop = CommandButton(stop, "stop", "■ Stop motion")
        self.stop.pressed.connect(stop.trigger)  # Not only when the button is let go.

        top, self._body, column = QHBoxLayout(), QHBoxLayout(), QVBoxLayout(self)
        for widget in (self.mode, *self._steps.values()):
            top.addWidget(widget)
        top.addStretch()
        top.addWidget(self.stop)
        self._body.addWidget(self.viewer, 1)
        column.addLayout(top)
        column.addLayout(self._body, 1)
        self.setWindowTitle("Foldstation – Set up a cell")
        size_for_screen(self, 1280, 700)
        self._feed.arrived.connect(self.viewer.show_frame)

    async def operate(self, start: str | None) -> Review:
        with KeyGuard(self.guide.stop, self):
            show_on_screen(self)
            self.activateWindow()
            self._feed.start()
            try:
                return await set_up(self.guide, start)
            finally:
                self._feed.stop()
                self.hide()
                self.deleteLater()

    async def ask(self, question: Question) -> Answer:
        chosen: asyncio.Future[Choice] = asyncio.get_running_loop().create_future()
        page = Page(question, lambda choice: None if chosen.done() else chosen.set_result(choice))
        self._turn_to(page, question)
        try:
            ends: list[asyncio.Future[Any]] = [chosen, self._closed]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        finally:
            page.retire()
        if self._closed.done():
            raise Abandoned
        return Answer(chosen.result(), page.values(), self.viewer.point_px)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.guide.stop()
        if not self._closed.done():
            self._closed.set_result(None)

    def _turn_to(self, page: Page, question: Question) -> None:
        if self.page:
            self.page.hide()
            self.page.deleteLater()
        self.page = page
        page.setFixedWidth(_PAGE_WIDTH)
        self._body.addWidget(page)
        page.show()
        first = question.choices[0]
        next(iter(page.fields.values()), page if first.consent else page.buttons[first.label]).setFocus()
        self.viewer.show_question(question)
        for step, label in self._steps.items():
            set_tone(label, "now" if step is question.step else "")
        guide = self.guide
        mode = Mode.REHEARSAL if guide.rehearse else Mode.LIVE if guide.connected else ""
        standing = f" · {'ARMED' if guide.gate.armed else 'DISARMED'}" if guide.connected else ""
        self.mode.setText(f"{mode or 'NO CELL'}{standing}")
        set_tone(self.mode, mode)
