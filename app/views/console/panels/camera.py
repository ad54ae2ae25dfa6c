"""The live picture, on which the operator clicks and drags."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent

from app.controllers.folding import Folding
from app.controllers.loop.draft import Pixel
from app.controllers.loop.state import Phase, State
from app.models.frame import Frame
from app.views.console.canvas.annotations import annotations, camera_legend
from app.views.console.canvas.canvas import Canvas, SharedView
from app.views.console.canvas.legends import Note
from app.views.console.canvas.overlays import Outline, Overlay
from app.views.console.canvas.strokes import design_marks, stroke_mark
from app.views.console.keypoints.live import LiveKeypoints
from app.views.console.theme import INK
from app.views.console.tools import Tool
from app.views.reports.colors import camera_picture

_CLICK_TRAVEL = 4
"""How far, in screen pixels, the mouse may slip during a click."""


class CameraPanel(Canvas):
    """A drag that takes hold of nothing pans, as in every other panel."""

    region_drawn = Signal()

    def __init__(self, shared: SharedView, folding: Folding) -> None:
        super().__init__(shared, follows_cloth=False, has_legend=True)
        self.tool = Tool.MOVES
        self.finds_cloth = False
        """While no cloth has been found, a click says where it is."""
        self._folding = folding
        self._pressed_at: QPointF | None = None
        self._travelled = False
        self._live: Frame | None = None
        self._shown: Frame | None = None
        self._drag: Callable[[Pixel, bool], None] | None = None
        self.keypoints = LiveKeypoints(lambda: folding.detector_weights, self._show_keypoints)
        self._marks: list[Overlay] = []
        self.setMinimumSize(220, 200)

    def show_frame(self, frame: Frame) -> None:
        self._live = frame
        self.keypoints.offer(frame, self._folding.state)
        self._show_picture()

    def show_state(self, state: State, *extra: Overlay, note: Note | None = None) -> None:
        marks = design_marks(state.design) if state.design else annotations(state)
        if self._is_carried_off(state):
            marks, note = iter(()), Note("The camera is on an arm, away from its picture pose.")
        self._marks, self.legend = [*marks, *extra], note or camera_legend(state)
        self.keypoints.offer(self._live, state)
        self._show_keypoints()
        self._show_picture()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton:
            self._pressed_at, self._travelled = event.position(), False
            self._drag = self._drag_from(self.pixel_of(event))
        if self._drag is None:
            super().mousePressEvent(event)
        else:
            self._shared.point_at(None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is None:  # Moving the crosshair repaints every panel, which would hold up the ghost.
            super().mouseMoveEvent(event)
        if self._pressed_at is None:
            over_handle = self.tool is Tool.MOVES and self._drag_from(self.pixel_of(event))
            self.viewport().setCursor(Qt.CursorShape.OpenHandCursor if over_handle else Qt.CursorShape.CrossCursor)
            return
        self._travelled |= (event.position() - self._pressed_at).manhattanLength() > _CLICK_TRAVEL
        if self._drag and self._travelled:
            self._drag(self.pixel_of(event), False)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if event.button() is not Qt.MouseButton.LeftButton or self._pressed_at is None:
            return
        drag, self._drag, self._pressed_at = self._drag, None, None
        if not self._travelled:
            self._click(self.pixel_of(event))
        elif drag:
            drag(self.pixel_of(event), True)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Its second click would put the place on top of the pick."""
        event.accept()

    def _is_carried_off(self, state: State) -> bool:
        """Marks would not lie where the picture shows their places."""
        cell = self._folding.cell
        on_an_arm = cell is not None and any(arm.tip_from_camera is not None for arm in cell.manipulators)
        return on_an_arm and bool(state.moving or state.recovery or (state.stopped and cell and not cell.at_home()))

    def _show_keypoints(self) -> None:
        self.set_overlays([*self.keypoints.marks(self._folding.state), *self._marks], self.legend)

    def _show_picture(self) -> None:
        """A design's simulated cloth takes the place of the live picture."""
        design = self._folding.state.design
        frame = design.now.picture.frame if design else self._live
        if frame and frame is not self._shown:
            self._shown = frame
            self.set_picture(camera_picture(frame))

    def _click(self, pixel: Pixel) -> None:
        if self.tool is Tool.MOVES and self.finds_cloth and self._folding.state.phase is Phase.WAITING:
            self._folding.mark_cloth(pixel, on_cloth=True)
        elif self.tool is Tool.MOVES:
            self._folding.click(pixel)
        elif self.tool in (Tool.ON_CLOTH, Tool.OFF_CLOTH):
            self._folding.mark_cloth(pixel, on_cloth=self.tool is Tool.ON_CLOTH)

    def _drag_from(self, pixel: Pixel) -> Callable[[Pixel, bool], None] | None:
        if self.tool is Tool.REGION:
            return partial(self._drag_region, pixel)
        if self.tool.designs:
            return partial(self._drag_fold, pixel)
        state = self._folding.state
        if self.tool is not Tool.MOVES or not state.can_edit:
            return None
        handle = self.handle_at(pixel, state.moves)
        return partial(self._folding.drag, *handle) if handle else None

    def _drag_fold(self, start: Pixel, end: Pixel, done: bool) -> None:
        if done:
            self._folding.design_fold("line" if self.tool is Tool.FOLD_LINE else "drag", start, end)
            self.show_state(self._folding.state)
        else:
            self.show_state(self._folding.state, stroke_mark(self.tool, start, end))

    def _drag_region(self, start: Pixel, end: Pixel, done: bool) -> None:
        box = [start, (end[0], start[1]), end, (start[0], end[1])]
        if done:
            self._folding.set_region(box)
            self.region_drawn.emit()
        else:
            self.show_state(self._folding.state, Outline([np.array(box)], INK, dashed=True))
