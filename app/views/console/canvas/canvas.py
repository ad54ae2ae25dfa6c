"""A picture in the camera's pixels with overlays, whose zoom and crosshair every panel shares."""

import math
import sys
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QObject, QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QTransform

from app.controllers.loop.draft import Handle, Pixel
from app.models.action import Action
from app.models.arrays import Affine, ColorImage, Pixels
from app.models.geometry import similarity, transform
from app.views.console.canvas.overlays import HANDLE_RADIUS, Crosshair, Overlay
from app.views.console.canvas.sketch import Sketch
from app.views.console.theme import CANVAS

# Qt counts from a pixel's corner, and Foldstation from its centre.
_CENTRE_FROM_CORNER = similarity(shift=(-0.5, -0.5))
_CROSSHAIR_MS = 25


class SharedView(QObject):
    """The part of the camera's picture that is in view, and the pixel under the cursor."""

    zoomed = Signal(QRectF)
    pointed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cursor_px: Pixels | None = None
        self.marks: list[Overlay] = []
        """What goes with the cursor in every panel."""
        self.last_pointed: Canvas | None = None
        # A mouse reports far more often than six panels can be repainted.
        self._pointing = QTimer(self, singleShot=True, interval=_CROSSHAIR_MS)
        self._pointing.timeout.connect(self.pointed)

    def zoom_to(self, pixels: ArrayLike, margin: float = 0.0) -> None:
        points = np.asarray(pixels, dtype=float)
        low, high = points.min(axis=0), points.max(axis=0)
        room = margin * (high - low).max()
        self.zoomed.emit(QRectF(QPointF(*(low - room)), QPointF(*(high + room))))

    def zoom_to_whole(self, width: int, height: int) -> None:
        self.zoom_to([(-0.5, -0.5), (width - 0.5, height - 0.5)])

    def point_at(self, pixel: Pixels | None) -> None:
        self.cursor_px = pixel
        if not self._pointing.isActive():
            self._pointing.start()


class Canvas(pg.GraphicsView):
    def __init__(self, shared: SharedView) -> None:
        super().__init__(background=CANVAS)
        self.overlays: Sequence[Overlay] = ()
        self.shows_marks = True
        self._shared = shared
        self._image = pg.ImageItem(axisOrder="row-major")
        self._box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0.0)
        self._box.addItem(self._image, ignoreBounds=True)
        self._box.setLimits(minXRange=16, minYRange=16, maxXRange=50_000, maxYRange=50_000)
        self.setCentralItem(self._box)
        self.setMinimumSize(150, 110)
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self._box.sigRangeChangedManually.connect(self._share_zoom)
        shared.zoomed.connect(self._follow_zoom)
        shared.pointed.connect(self.redraw)

    def set_picture(self, picture: ColorImage | None, pixel_from_picture: Affine | None = None) -> None:
        """Shows a camera's picture, or a top-down one with the homography that lays it on the table."""
        if picture is None:
            self._image.clear()
            return
        placing = _CENTRE_FROM_CORNER if pixel_from_picture is None else pixel_from_picture @ _CENTRE_FROM_CORNER
        self._image.setImage(picture, autoLevels=False)
        self._image.setTransform(QTransform(*placing.T.ravel()))

    def set_overlays(self, overlays: Sequence[Overlay]) -> None:
        self.overlays = overlays
        self.redraw()

    def redraw(self) -> None:
        self.viewport().update()

    @property
    def screen_from_pixel(self) -> Affine:
        shown = self._box.childTransform()
        return similarity(shift=(shown.dx(), shown.dy()), scale=shown.m11())

    def pixel_at(self, event: QMouseEvent) -> Pixels:
        return transform(np.linalg.inv(self.screen_from_pixel), (event.position().x(), event.position().y()))

    def pixel_of(self, event: QMouseEvent) -> Pixel:
        x, y = self.pixel_at(event).tolist()
        return x, y

    def handle_at(self, pixel: Pixel, moves: Action) -> tuple[int, Handle] | None:
        """The end of a move that a click there takes hold of."""
        ends: dict[tuple[int, Handle], float] = {}
        for index, move in enumerate(moves):
            ends |= {(index, "pick"): math.dist(move.pick_px, pixel), (index, "place"): math.dist(move.place_px, pixel)}
        nearest = min(ends, key=ends.__getitem__, default=None)
        return nearest if nearest and ends[nearest] * self.screen_from_pixel[0, 0] <= 2 * HANDLE_RADIUS else None

    def drawForeground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        try:
            if self.shows_marks:
                self.paint_marks(painter)
        except Exception as error:  # raised into Qt's painting, it would end the process
            sys.excepthook(type(error), error, error.__traceback__)

    def paint_marks(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = self.font()
        font.setPixelSize(11)
        painter.setFont(font)
        sketch = Sketch(painter, self.screen_from_pixel, QRectF(self.viewport().rect()), self._shared.cursor_px)
        overlays = self.overlays
        if self._shared.cursor_px is not None:
            overlays = [Crosshair(self._shared.cursor_px), *overlays, *self._shared.marks]
        for overlay in overlays:
            overlay.paint(sketch)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._shared.last_pointed = self
        self._shared.point_at(self.pixel_at(event))

    def leaveEvent(self, event: QEvent) -> None:
        self._shared.point_at(None)

    def _share_zoom(self) -> None:
        self._shared.zoomed.emit(self._box.targetRect())

    def _follow_zoom(self, rect_px: QRectF) -> None:
        self._box.setRange(rect_px, padding=0.0)
