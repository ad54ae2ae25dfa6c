"""Saving a figure: its panels and its width are chosen beside a preview."""

import asyncio
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from app.models.errors import BadInput
from app.views.console import dialogs
from app.views.console.labels import plain_label
from app.views.console.screen import size_for_screen
from app.views.reports.scenes import Scene

_PREVIEW_PX = 560


async def save_figure(parent: QWidget, scenes: Sequence[Scene]) -> Path | None:
    """Gives the file that was written."""
    figures = await asyncio.to_thread(import_module, "app.views.reports.paper_figure")  # matplotlib is slow to load
    dialog = FigureDialog(parent, scenes)
    previewing = asyncio.ensure_future(dialog.keep_previewing())
    try:
        accepted = await dialogs.answered(dialog)
    finally:
        previewing.cancel()
    panels, width_mm = dialog.choices()
    if accepted and (path := await dialogs.ask_new_path(parent, "Save as PDF, SVG or PNG", "figure.pdf")):
        await asyncio.to_thread(figures.save_figure, scenes, panels, width_mm, path)
        return path
    return None


class FigureDialog(QDialog):
    def __init__(self, parent: QWidget, scenes: Sequence[Scene]) -> None:
        from app.views.reports.paper_figure import COLUMN_MM, PAGE_MM, available_panels, usual_panels
        from app.views.reports.paper_panels import PANELS

        super().__init__(parent)
        self.setWindowTitle("Save a figure")
        self._scenes, self._changed, usual = scenes, asyncio.Event(), usual_panels(scenes)
        self.boxes = {name: QCheckBox(PANELS[name].title) for name in available_panels(scenes)}
        self.widths, self.preview = QComboBox(), plain_label("Drawing…", "muted")
        self.widths.setAccessibleName("Width")
        for name in usual:
            self.boxes[name].setChecked(True)
        for name, width_mm in (("One column", COLUMN_MM), ("Two columns", PAGE_MM)):
            self.widths.addItem(f"{name}, {width_mm:g} mm", width_mm)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        paper, buttons = QScrollArea(widgetResizable=True), QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        paper.setWidget(self.preview)
        self._save = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        row, side = QHBoxLayout(self), QVBoxLayout()
        for widget in (
            plain_label("Panels", "heading"),
            *self.boxes.values(),
            plain_label("Width", "heading"),
            self.widths,
        ):
            side.addWidget(widget)
        side.addStretch()
        side.addWidget(buttons)
        row.addWidget(paper, 1)
        row.addLayout(side)
        self._save.setDefault(True)
        for signal in (self.widths.currentIndexChanged, *(box.toggled for box in self.boxes.values())):
            signal.connect(self._note_change)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        size_for_screen(self, _PREVIEW_PX + 260, 600)
        self._changed.set()

    def choices(self) -> tuple[list[str], float]:
        return [name for name, box in self.boxes.items() if box.isChecked()], self.widths.currentData()

    async def keep_previewing(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            ratio, picture = self.devicePixelRatioF(), QPixmap()
            try:
                picture.loadFromData(await asyncio.to_thread(self._drawn, *self.choices(), ratio * _PREVIEW_PX))
            except BadInput as problem:
                self.preview.setText(str(problem))
            else:
                picture.setDevicePixelRatio(ratio)
                self.preview.setPixmap(picture)

    def _note_change(self) -> None:
        self._save.setEnabled(bool(self.choices()[0]))
        self._changed.set()

    def _drawn(self, panels: Sequence[str], width_mm: float, width_px: float) -> bytes:
        from app.views.reports.paper_figure import draw_figure, rendered

        figure = draw_figure(self._scenes, panels, width_mm)
        return rendered(figure, ".png", width_px / figure.get_figwidth())
