"""The scales that say what a panel's colours mean."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainterPath

from app.models.arrays import ColorImage
from app.views.console.sketch import Sketch, to_qimage

RAMP = np.linspace(0.0, 1.0, 128, dtype=np.float32)[None]
"""Values to colour for a `ColorScale`."""


@dataclass(frozen=True, eq=False)
class ColorScale:
    ramp: ColorImage
    """One row of colours, from left to right."""
    left: str
    right: str

    def paint(self, sketch: Sketch) -> None:
        plate = QRectF(6, sketch.bounds.height() - 35, 136, 29)
        inside = plate.adjusted(6, 5, -6, -1)
        sketch.plate(plate)
        sketch.painter.drawImage(QRectF(inside.x(), inside.y(), inside.width(), 7), to_qimage(self.ramp))
        for text, side in ((self.left, Qt.AlignmentFlag.AlignLeft), (self.right, Qt.AlignmentFlag.AlignRight)):
            sketch.painter.drawText(inside, side | Qt.AlignmentFlag.AlignBottom, text)


@dataclass(frozen=True, eq=False)
class ColorWheel:
    wheel: ColorImage
    rim: str
    """The length of flow at the wheel's rim."""

    def paint(self, sketch: Sketch) -> None:
        painter = sketch.painter
        plate = QRectF(6, sketch.bounds.height() - 42, painter.fontMetrics().horizontalAdvance(self.rim) + 46, 36)
        disc = QRectF(plate.x() + 3, plate.y() + 3, 30, 30)
        sketch.plate(plate)
        painter.drawText(plate.adjusted(36, 0, 0, 0), Qt.AlignmentFlag.AlignCenter, self.rim)
        edge = QPainterPath()
        edge.addEllipse(disc)
        painter.save()
        painter.setClipPath(edge)
        painter.drawImage(disc, to_qimage(self.wheel))
        painter.restore()
