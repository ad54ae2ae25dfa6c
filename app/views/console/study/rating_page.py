"""Blind rating: final pictures in shuffled order, each beside its goal and nothing else."""

import asyncio
from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QWidget

from app.models.studies.store import StudyStore
from app.views.console.actions import CommandButton
from app.views.console.canvas.sketch import to_qimage
from app.views.console.labels import plain_label
from app.views.console.side_window import SideWindow
from app.views.reports.study.pictures import close_ups, trial_frames

_SIDE_PX = 900
_CENTRE = Qt.AlignmentFlag.AlignCenter
_ANSWERS = {"back": ("Back", "Left"), "no": ("No, it differs", "N"), "yes": ("Yes, as in the goal", "Y")}


class _Picture(QWidget):
    """A square that is as large as its room allows."""

    def __init__(self) -> None:
        super().__init__()
        self.image = QImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        square = QRect(0, 0, *[min(self.width(), self.height())] * 2)
        square.moveCenter(self.rect().center())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(square, self.image)


class RatingPage(QWidget):
    def __init__(self, window: SideWindow) -> None:
        super().__init__()
        self._window, self._answer = window, asyncio.Future[str]()
        self.heading, self.result, self.goal = plain_label(name="instruction"), _Picture(), _Picture()
        grid, row, menu = QGridLayout(self), QHBoxLayout(), window.menus.addMenu("&Rating")
        for name, (text, keys) in _ANSWERS.items():
            row.addWidget(CommandButton(window.command(menu, name, text, keys, partial(self._give, name))))
        note = plain_label("The rater should be someone who did not watch the trials.", "muted")
        grid.addWidget(self.heading, 1, 0, 1, 2, _CENTRE)
        grid.addWidget(note, 2, 0, 1, 2, _CENTRE)
        for column, (title, picture) in enumerate((("Result", self.result), ("Goal", self.goal))):
            grid.addWidget(plain_label(title, "heading"), 3, column, _CENTRE)
            grid.addWidget(picture, 4, column)
        grid.addLayout(row, 5, 0, 1, 2, _CENTRE)
        grid.setRowStretch(4, 1)
        window.enable(back=False, no=False, yes=False)

    async def conduct(self, ledger: StudyStore, scripted: bool) -> None:
        """Each rating is on disk before the next picture shows."""
        order = ledger.to_rate()
        index = next(index for index, each in enumerate(order) if each.rating is None)
        while index < len(order):
            frames, goal = await asyncio.to_thread(trial_frames, ledger.session_of(order[index]))
            assert goal
            pictures = await asyncio.to_thread(close_ups, [frames[-1], goal], _SIDE_PX)
            for shown, picture in zip((self.result, self.goal), pictures, strict=True):
                shown.image = to_qimage(picture)
                shown.update()
            self.heading.setText(f"Picture {index + 1} of {len(order)}: is the cloth folded as in the goal?")
            self._answer = asyncio.Future()
            self._window.enable(back=index, no=True, yes=True)
            answer = await self._answer
            self._window.enable(back=False, no=False, yes=False)
            if answer != "back":
                rated = order[index].model_copy(update={"rating": answer == "yes", "rating_scripted": scripted})
                await asyncio.to_thread(ledger.record, rated)
            index += -1 if answer == "back" else 1

    async def _give(self, answer: str) -> None:
        if not self._answer.done():
            self._answer.set_result(answer)
