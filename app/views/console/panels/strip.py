"""The goal's sub-goals as small pictures: done, now and next."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from app.controllers.loop.state import Mark, State
from app.models.grid import Grid
from app.models.observation import Observation
from app.views.console.canvas.sketch import to_qimage
from app.views.reports.colors import cloth_colors

_ICON = 60
_DARK_CLOTH, _DARK_GROUND, _LIGHT_GROUND = 100, (44, 49, 58), (200, 205, 212)
_STANDINGS = {Mark.REACHED: "done", Mark.SKIPPED: "skipped", Mark.OPEN: "next"}


class SubgoalStrip(QListWidget):
    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._subgoals: tuple[Observation, ...] = ()
        self._now = 0
        self._choosable = False
        self.setObjectName("strip")
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setWrapping(False)
        self.setIconSize(QSize(_ICON, _ICON))
        self.setSpacing(3)
        self.setMinimumHeight(_ICON + 40)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.itemClicked.connect(self._choose)

    def show_state(self, state: State) -> None:
        self._choosable = not state.goal_in_making
        if pictures := state.goal_in_making:
            self._show(pictures, ["start", *(f"fold {n}" for n in range(1, len(pictures)))], -1)
            return
        now = -1 if state.progress.finished else state.progress.index
        labels = [
            f"{index + 1} · {'now' if index == now else _STANDINGS[mark]}"
            for index, mark in enumerate(state.progress.marks)
        ]
        self._show(state.goal.subgoals if state.goal else (), labels, now)

    def _show(self, subgoals: tuple[Observation, ...], labels: Sequence[str], now: int) -> None:
        if subgoals != self._subgoals:
            self._subgoals = subgoals
            self.clear()
            for subgoal in subgoals:
                item = QListWidgetItem(_thumbnail(subgoal, max(each.grid.side_m for each in subgoals)), "", self)
                item.setSizeHint(QSize(_ICON + 20, _ICON + 30))
        for index, label in enumerate(labels[: self.count()]):
            self.item(index).setText(label)
        self._now = now
        self.setCurrentRow(now)

    def _choose(self, item: QListWidgetItem) -> None:
        # The highlight follows the loop, which may refuse the choice.
        self.setCurrentRow(self._now)
        if self._choosable:
            self.chosen.emit(self.row(item))


def _thumbnail(subgoal: Observation, side_m: float) -> QIcon:
    """All thumbnails have one scale and the table's axes, so the cloth is seen to shrink."""
    centre_m = (subgoal.outline_m.min(axis=0) + subgoal.outline_m.max(axis=0)) / 2
    window = Grid.around(centre_m, side_m, 2 * _ICON)
    color, mask = (subgoal.grid.resample(each, window) for each in (cloth_colors(subgoal), subgoal.mask))
    ground = _LIGHT_GROUND if color[mask > 0.5].mean() < _DARK_CLOTH else _DARK_GROUND
    picture = QPixmap.fromImage(to_qimage(np.where(mask[..., None] > 0.5, color, ground).astype(np.uint8)))
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon
