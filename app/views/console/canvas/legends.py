"""What a panel's colours mean, in the strip below its picture."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath

from app.models.arrays import ColorImage
from app.views.console.canvas.sketch import Sketch, to_qimage

LEGEND_PX = 22
RAMP = np.linspace(0.0, 1.0, 128, dtype=np.float32)[None]
"""Values to colour for a `ColorScale`."""
_TEXT = QColor("#c5ccd6")
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
_GAP_PX = 6


@dataclass(frozen=True, eq=False)
class ColorScale:
    ramp: ColorImage
    """One row of colours, from left to right."""
    left: str
    right: str

    def paint(self, sketch: Sketch) -> None:
        room = sketch.bounds.adjusted(_GAP_PX, 0, -_GAP_PX, 0)
        left_px, right_px = (sketch.painter.fontMetrics().horizontalAdvance(text) for text in (self.left, self.right))
        _write(sketch, room, self.left)
        _write(sketch, room, self.right, _RIGHT)
        if (bar := room.adjusted(left_px + _GAP_PX, 8, -right_px - _GAP_PX, -7)).isValid():
            sketch.painter.drawImage(bar, to_qimage(self.ramp))


@dataclass(frozen=True, eq=False)
class ColorWheel:
    wheel: ColorImage
    text: str

    def paint(self, sketch: Sketch) -> None:
        painter, edge = sketch.painter, QPainterPath()
        disc = QRectF(_GAP_PX, sketch.bounds.top() + 2, LEGEND_PX - 4, LEGEND_PX - 4)
        _write(sketch, sketch.bounds.adjusted(disc.right() + _GAP_PX, 0, 0, 0), self.text)
        edge.addEllipse(disc)
        painter.save()
        painter.setClipPath(edge)
        painter.drawImage(disc, to_qimage(self.wheel))
        painter.restore()


@dataclass(frozen=True)
class Note:
    text: str

    def paint(self, sketch: Sketch) -> None:
        _write(sketch, sketch.bounds.adjusted(_GAP_PX, 0, -_GAP_PX, 0), self.text)


def _write(sketch: Sketch, room: QRectF, text: str, side: Qt.AlignmentFlag = _LEFT) -> None:
    sketch.painter.setPen(_TEXT)
    shown = sketch.painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(room.width()))
    sketch.painter.drawText(room, side, shown)
