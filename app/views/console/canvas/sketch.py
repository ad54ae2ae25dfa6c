"""Marks placed in a camera's pixels and drawn in the screen's, so that they stay sharp at any zoom."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from app.models.arrays import Affine, ColorImage, Floats, Pixels
from app.models.geometry import transform
from app.views.console.theme import CANVAS, INK

_HALO = QColor(0, 0, 0, 170)
_CHIP = QColor(16, 19, 23, 205)
_MARGIN = 6.0


def to_qimage(picture: ColorImage) -> QImage:
    rows, columns = picture.shape[:2]
    return QImage(picture.tobytes(), columns, rows, 3 * columns, QImage.Format.Format_RGB888).copy()


def segments(points: Floats) -> list[QLineF]:
    """Qt draws separate segments many times faster than one antialiased line with joins."""
    return [QLineF(*start, *end) for start, end in pairwise(points.tolist())]


class Sketch:
    """One panel's painter for one repaint. A dark halo keeps every line visible on any cloth."""

    def __init__(self, painter: QPainter, screen_from_pixel: Affine, bounds: QRectF, cursor_px: Pixels | None) -> None:
        self.painter = painter
        self.bounds = bounds
        self._screen_from_pixel = screen_from_pixel
        self._cursor_px = cursor_px

    def on_screen(self, pixels: ArrayLike) -> Floats:
        return transform(self._screen_from_pixel, pixels)

    def cursor_is_near(self, pixel: ArrayLike) -> bool:
        return self._cursor_px is not None and math.dist(self.on_screen(pixel), self.on_screen(self._cursor_px)) < 16

    def dashes(self, pixels: ArrayLike, color: str, width: float = 1.0) -> None:
        self._stroke(self.on_screen(pixels), color, width, True)

    def area(
        self, pixels: ArrayLike, color: str, opacity: float = 0.0, *, dashed: bool = False, width: float = 1.5
    ) -> None:
        corners = self.on_screen(pixels)
        if opacity:
            fill = QColor(color)
            fill.setAlphaF(opacity)
            self._fill(corners, fill)
        self._stroke(np.concatenate([corners, corners[:1]]), color, width, dashed)

    def arrow(self, start_px: ArrayLike, end_px: ArrayLike, color: str, width: float, gap: float = 0.0) -> None:
        """`gap` leaves room on the screen for a handle at each end."""
        start, end = self.on_screen(start_px), self.on_screen(end_px)
        length = float(np.linalg.norm(end - start))
        head = 3.0 + 3.0 * width
        if length < 2 * gap + head:
            return
        along = (end - start) / length
        across = np.array([-along[1], along[0]]) * head * 0.45
        tip = end - along * gap
        neck = tip - along * head
        self._stroke(np.array([start + along * gap, neck]), color, width, False)
        self._fill(np.array([tip, neck + across, neck - across]), QColor(color))

    def dot(self, pixel: ArrayLike, color: str, radius: float, *, hollow: bool = False) -> None:
        centre = QPointF(*self.on_screen(pixel))
        self.painter.setBrush(Qt.BrushStyle.NoBrush if hollow else QColor(color))
        for pen in (QPen(_HALO, 4.0), QPen(QColor(color), 2.0)):
            self.painter.setPen(pen)
            self.painter.drawEllipse(centre, radius, radius)

    def label(self, pixel: ArrayLike, text: str, color: str, offset: ArrayLike = (0.0, -1.0)) -> None:
        """A tag beside a point, in the direction of `offset`."""
        chip = self._chip_for(text)
        clearance = np.array([chip.width(), chip.height()]) / 2 + 11.0
        direction = np.asarray(offset, float)
        direction = direction / max(np.abs(direction / clearance).max(), 1e-9)
        centre, half = self.on_screen(pixel) + direction, np.array([chip.width(), chip.height()]) / 2
        if self.bounds.contains(QPointF(*self.on_screen(pixel))):
            centre = np.clip(centre, half, (self.bounds.width(), self.bounds.height()) - half)
        chip.moveCenter(QPointF(*centre))
        self._draw_chip(chip, text, QColor(color), QColor(CANVAS))

    def note(self, pixel: ArrayLike, text: str, color: str) -> None:
        """Quieter than a label, and centred on the point."""
        chip = self._chip_for(text)
        chip.moveCenter(QPointF(*self.on_screen(pixel)))
        if self.bounds.contains(chip.center()):
            chip.moveLeft(max(0.0, min(chip.left(), self.bounds.width() - chip.width())))
        self._draw_chip(chip, text, _CHIP, QColor(color))

    def caption(self, text: str, where: Qt.AlignmentFlag, color: str = INK) -> None:
        """A note in a corner of the panel, or in its middle."""
        room = self.bounds.adjusted(2 * _MARGIN, _MARGIN + 2, -2 * _MARGIN, -_MARGIN - 2)
        chip = self.painter.boundingRect(room, where | Qt.TextFlag.TextWordWrap, text)
        self._draw_chip(chip.adjusted(-_MARGIN, -2, _MARGIN, 2), text, _CHIP, QColor(color))

    def _chip_for(self, text: str) -> QRectF:
        metrics = self.painter.fontMetrics()
        return QRectF(0, 0, metrics.horizontalAdvance(text) + 10, metrics.height() + 2)

    def _draw_chip(self, chip: QRectF, text: str, ground: QColor, ink: QColor) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(ground)
        self.painter.drawRoundedRect(chip, 4, 4)
        self.painter.setPen(ink)
        self.painter.drawText(chip, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)

    def _stroke(self, points: Floats, color: str, width: float, dashed: bool) -> None:
        pen = QPen(QColor(color), width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
        lines = segments(points)
        for each in (QPen(_HALO, width + min(width, 2.0)), pen):
            self.painter.setPen(each)
            self.painter.drawLines(lines)

    def _fill(self, points: Floats, color: QColor) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(color)
        self.painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in points.tolist()]))
