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
from app.controllers.loop.state import State
from app.models.action import Action, Move
from app.models.arrays import Affine, ColorImage, Pixels
from app.models.camera import Intrinsics
from app.models.frame import Frame
from app.models.geometry import lifted, similarity, transform
from app.views.console.canvas.legends import LEGEND_PX
from app.views.console.canvas.overlays import HANDLE_RADIUS, Crosshair, Overlay
from app.views.console.canvas.sketch import Sketch
from app.views.console.theme import CANVAS
from app.views.reports.colors import backdrop

# Qt counts from a pixel's corner, and Foldstation from its centre.
_CENTRE_FROM_CORNER = similarity(shift=(-0.5, -0.5))
_CROSSHAIR_MS = 25
_CLOTH_MARGIN = 0.09


class SharedView(QObject):
    """The part of the camera's picture that is in view, and the pixel under the cursor."""

    zoomed = Signal(QRectF)
    framed = Signal(QRectF)
    """The cloth has come to lie there."""
    pointed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.cursor_px: Pixels | None = None
        self.marks: list[Overlay] = []
        """What goes with the cursor in every panel."""
        self.by_hand = False
        """The operator has zoomed, so the view stays as it is."""
        self._cloth_px: QRectF | None = None
        self._whole_px = QRectF(0, 0, 640, 480)
        self._followed: tuple[object, ...] = ()
        # A mouse reports far more often than six panels can be repainted.
        self._pointing = QTimer(self, singleShot=True, interval=_CROSSHAIR_MS)
        self._pointing.timeout.connect(self.pointed)

    def zoom_to(self, pixels: ArrayLike, margin: float = 0.0) -> None:
        self.by_hand = False
        self.zoomed.emit(_around(pixels, margin))

    def zoom_to_cloth(self) -> None:
        if self._cloth_px:
            self.by_hand = False
            self.zoomed.emit(self._cloth_px)

    def follow_cloth(self, state: State, *moves: Move) -> None:
        """Takes in the sub-goal and the moves too, since that is where the cloth is going."""
        seen, subgoal = state.observation, state.goal_in_making[-1] if state.goal_in_making else state.subgoal
        moves += state.proposal.moves if state.proposal else ()
        if seen is None and not self.by_hand and self._followed:
            self._followed, self._cloth_px = (), None
            self.framed.emit(self._whole_px)
        if seen is None or (seen, subgoal, moves) == self._followed:
            return
        self._followed = seen, subgoal, moves
        outlines_m = lifted(np.vstack([each.outline_m for each in (seen, subgoal) if each]))
        ends_px = [end for move in moves for end in (move.pick_px, move.place_px)]
        self._cloth_px = _around([*seen.viewpoint.to_pixels(outlines_m), *ends_px], _CLOTH_MARGIN)
        if not self.by_hand:
            self.framed.emit(self._cloth_px)

    def zoom_to_whole(self, width: int, height: int) -> None:
        self.zoom_to([(-0.5, -0.5), (width - 0.5, height - 0.5)])

    def begin_with(self, lens: Intrinsics) -> None:
        """Another camera: its whole picture, but for the panels that follow a cloth that has been found."""
        self._whole_px = QRectF(-0.5, -0.5, lens.width, lens.height)
        self.zoom_to_whole(lens.width, lens.height)
        if self._cloth_px:
            self.framed.emit(self._cloth_px)

    def point_at(self, pixel: Pixels | None) -> None:
        self.cursor_px = pixel
        if not self._pointing.isActive():
            self._pointing.start()


def _around(pixels: ArrayLike, margin: float) -> QRectF:
    points = np.asarray(pixels, dtype=float)
    low, high = points.min(axis=0), points.max(axis=0)
    room = margin * (high - low).max()
    return QRectF(QPointF(*(low - room)), QPointF(*(high + room)))


class Canvas(pg.GraphicsView):
    def __init__(self, shared: SharedView, follows_cloth: bool = True, has_legend: bool = False) -> None:
        """A legend has a strip of its own, below the picture."""
        super().__init__(background=CANVAS)
        self.legend: Overlay | None = None
        self._legend_px = LEGEND_PX * has_legend
        self.overlays: Sequence[Overlay] = ()
        self._shared = shared
        self._backdrop, self._image = (pg.ImageItem(axisOrder="row-major") for _ in range(2))
        self._box = pg.ViewBox(lockAspect=True, invertY=True, enableMenu=False, defaultPadding=0.0)
        self._box.addItem(self._backdrop, ignoreBounds=True)
        self._box.addItem(self._image, ignoreBounds=True)
        self._box.setLimits(minXRange=16, minYRange=16, maxXRange=50_000, maxYRange=50_000)
        frame = pg.GraphicsLayout()
        frame.setContentsMargins(0, 0, 0, self._legend_px)
        frame.addItem(self._box)
        self.setCentralItem(frame)
        self.setMinimumSize(90, 90)
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self._box.sigRangeChangedManually.connect(self._share_zoom)
        shared.zoomed.connect(self._follow_zoom)
        if follows_cloth:
            shared.framed.connect(self._follow_zoom)
        shared.pointed.connect(self.redraw)

    def set_picture(self, picture: ColorImage | None, pixel_from_picture: Affine | None = None) -> None:
        """Shows a camera's picture, or a top-down one with the homography that lays it on the table."""
        _place(self._image, picture, pixel_from_picture)

    def set_backdrop(self, frame: Frame | None) -> None:
        """In grey, to show through a picture that has an alpha channel."""
        grey = backdrop(frame) if frame else None
        zoom = frame.intrinsics.width / grey.shape[1] if frame and grey is not None else 1.0
        _place(self._backdrop, grey, similarity(shift=[(zoom - 1) / 2] * 2, scale=zoom))

    def set_overlays(self, overlays: Sequence[Overlay], legend: Overlay | None = None) -> None:
        self.overlays, self.legend = overlays, legend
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
            self._paint_marks(painter)
        except Exception as error:  # raised into Qt's painting, it would end the process
            sys.excepthook(type(error), error, error.__traceback__)

    def _paint_marks(self, painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        font = self.font()
        font.setPixelSize(11)
        painter.setFont(font)
        whole = QRectF(self.viewport().rect())
        bounds = whole.adjusted(0, 0, 0, -self._legend_px)
        if self.legend:
            self.legend.paint(Sketch(painter, np.eye(3), whole.adjusted(0, bounds.height(), 0, 0), None))
        painter.setClipRect(bounds)
        sketch = Sketch(painter, self.screen_from_pixel, bounds, self._shared.cursor_px)
        overlays = self.overlays
        if self._shared.cursor_px is not None:
            overlays = [Crosshair(self._shared.cursor_px), *overlays, *self._shared.marks]
        for overlay in overlays:
            overlay.paint(sketch)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._shared.point_at(self.pixel_at(event))

    def leaveEvent(self, event: QEvent) -> None:
        self._shared.point_at(None)

    def _share_zoom(self) -> None:
        self._shared.by_hand = True
        self._shared.zoomed.emit(self._box.targetRect())

    def _follow_zoom(self, rect_px: QRectF) -> None:
        self._box.setRange(rect_px, padding=0.0)


def _place(item: pg.ImageItem, picture: ColorImage | None, pixel_from_picture: Affine | None) -> None:
    if picture is None:
        item.clear()
        return
    placing = _CENTRE_FROM_CORNER if pixel_from_picture is None else pixel_from_picture @ _CENTRE_FROM_CORNER
    item.setImage(picture, autoLevels=False)
    item.setTransform(QTransform(*placing.T.ravel()))
