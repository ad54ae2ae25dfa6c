"""The list of sessions, with a thumbnail of each and a filter for each facet."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import cv2
from PySide6.QtCore import Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QVBoxLayout, QWidget

from app.models.errors import BadInput
from app.models.records.listing import FACETS, Listing, last_picture
from app.views.console.canvas.sketch import to_qimage
from app.views.console.labels import counted, plain_label
from app.views.console.replay.table import Rows, table_of
from app.views.reports.colors import camera_picture

_THUMBNAIL_PX = 54


class Browser(QWidget):
    chosen = Signal(Path)
    needs_thumbnails = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._all: list[Listing] = []
        self._thumbnails: dict[Listing, QPixmap | None] = {}
        self._wanted: list[Listing] = []
        columns: dict[str, Callable[[Listing], str | QPixmap | None]] = {
            "": self._thumbnail,
            "Began": lambda each: f"{datetime.fromtimestamp(each.began_s):%Y-%m-%d %H:%M}" if each.began_s else "",
            "Steps": lambda each: str(each.steps),
            **{facet.capitalize(): partial(_values, facet) for facet in FACETS},
            "Folder": lambda each: each.folder.name,
        }
        self.rows = Rows(columns)
        self.table = table_of(self.rows, (108, 140, 55, 120, 160, 120, 110, 170), _THUMBNAIL_PX + 4)
        self.filters = {facet: QComboBox(minimumContentsLength=12) for facet in FACETS}
        self.count = plain_label(name="muted")
        bar = QHBoxLayout()
        for facet, chooser in self.filters.items():
            chooser.setAccessibleName(facet)
            chooser.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            chooser.currentIndexChanged.connect(self._filter)
            bar.addWidget(chooser)
        bar.addWidget(self.count, 1)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addLayout(bar)
        column.addWidget(self.table)
        self.setFocusProxy(self.table)
        self.table.activated.connect(lambda index: self.chosen.emit(self.rows.items[index.row()].folder))

    def show_sessions(self, listings: list[Listing]) -> None:
        """The filters stay as they are, where they still can."""
        self._all, self._thumbnails, self._wanted = [], {}, []
        for facet, chooser in self.filters.items():
            kept = chooser.currentText()
            chooser.clear()
            chooser.addItems([f"Any {facet}", *sorted({value for each in listings for value in each.facets[facet]})])
            chooser.setCurrentText(kept)
        self._all = listings
        self._filter()

    async def load_thumbnails(self) -> None:
        """Those that came into view last come first."""
        while self._wanted:
            listing = self._wanted.pop()
            if image := await asyncio.to_thread(_small_picture, listing.folder):
                self._thumbnails[listing] = QPixmap.fromImage(image)
                self.table.viewport().update()

    def _thumbnail(self, listing: Listing) -> QPixmap | None:
        if listing not in self._thumbnails:
            self._thumbnails[listing] = None
            self._wanted.append(listing)
            self.needs_thumbnails.emit()
        return self._thumbnails[listing]

    def _filter(self) -> None:
        wanted = {facet: chooser.currentText() for facet, chooser in self.filters.items() if chooser.currentIndex() > 0}
        self.rows.show([each for each in self._all if all(wanted[facet] in each.facets[facet] for facet in wanted)])
        self.table.selectRow(0)
        self.count.setText(f"{len(self.rows.items)} of {counted(len(self._all), 'session')}")


def _values(facet: str, listing: Listing) -> str:
    return ", ".join(listing.facets[facet])


def _small_picture(folder: Path) -> QImage | None:
    with suppress(BadInput):  # opening the session says what is wrong with it
        if (frame := last_picture(folder)) and (picture := camera_picture(frame)) is not None:
            zoom = _THUMBNAIL_PX / len(picture)
            return to_qimage(cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA))
    return None
