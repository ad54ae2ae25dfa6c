"""A picture with the hands that are being followed, or with a step's moves to drag."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from app.controllers.hand_watch import HandView
from app.controllers.loop.draft import Draft, Handle
from app.models.action import Action
from app.models.camera import Intrinsics
from app.models.demonstrations.hand import Hand
from app.models.frame import Frame
from app.models.observation import Observation
from app.views.console.canvas.canvas import Canvas, SharedView
from app.views.console.canvas.overlays import Caption, Dots, MoveArrow, Overlay
from app.views.console.canvas.sketch import Sketch
from app.views.console.theme import ARM_COLORS, OUTLINE
from app.views.reports.colors import camera_picture

_FINGERS = [[0, *range(first, first + 4)] for first in range(1, 21, 4)]


@dataclass(frozen=True, eq=False)
class _Skeleton:
    hand: Hand

    def paint(self, sketch: Sketch) -> None:
        for finger in _FINGERS:
            sketch.dashes(self.hand.points_px[finger, :2], OUTLINE, 2.0)


class Stage(Canvas):
    """A drag that takes hold of nothing pans, or draws the move of a step that has none."""

    moved = Signal(object)
    """The moves, once a drag has ended."""

    def __init__(self, shared: SharedView) -> None:
        super().__init__(shared)
        self._lens: Intrinsics | None = None
        self._cloth: Observation | None = None
        self._draft = Draft()
        self._held: tuple[int, Handle] | None = None

    def show_sight(self, sight: HandView) -> None:
        self._cloth = self._held = None
        marks: list[Overlay] = [*map(_Skeleton, sight.hands), Dots(np.array(sight.holding_px), ARM_COLORS[0])]
        self.show_frame(sight.frame, *marks, Caption(sight.advice))

    def show_moves(self, cloth: Observation, moves: Action) -> None:
        self._cloth, self._draft = cloth, Draft(moves)
        arrows = (
            MoveArrow(np.array(move.pick_px), np.array(move.place_px), f"hand {index + 1}", ARM_COLORS[index % 2])
            for index, move in enumerate(moves)
        )
        self.show_frame(cloth.frame, *arrows, Caption("Before: drag a pick or a place" if moves else "Before"))

    def show_frame(self, frame: Frame, *overlays: Overlay) -> None:
        self.set_picture(camera_picture(frame))
        self.set_overlays(overlays)
        if frame.intrinsics != self._lens:
            self._lens = lens = frame.intrinsics
            self._shared.zoom_to_whole(lens.width, lens.height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._cloth and event.button() is Qt.MouseButton.LeftButton:
            pixel = self.pixel_of(event)
            if self._draft.moves:
                self._held = self.handle_at(pixel, self._draft.moves)
            else:
                self._draft, self._held = Draft((self._cloth.move_between_pixels(pixel, pixel),)), (0, "place")
        if self._held is None:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._cloth and self._held:
            dragged = self._draft.with_drag(self._cloth, *self._held, self.pixel_of(event), done=True)
            self.show_moves(self._cloth, dragged.moves)
        else:
            super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._held:
            self._held = None
            self.moved.emit(self._draft.moves)
