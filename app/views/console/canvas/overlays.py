"""What is drawn over a picture: one small class each, placed in the camera's pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from PySide6.QtCore import QLineF, Qt
from PySide6.QtGui import QColor, QPen

from app.models.arrays import Mask, Pixels
from app.views.console.canvas.sketch import Sketch, segments
from app.views.console.theme import CANVAS, GHOST, INK, OUTLINE

HANDLE_RADIUS = 7.0
CENTRE = Qt.AlignmentFlag.AlignCenter
TOP_LEFT = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft
TOP_RIGHT = Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignRight
BOTTOM_LEFT = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignLeft


class Overlay(Protocol):
    def paint(self, sketch: Sketch) -> None: ...


@dataclass(frozen=True, eq=False)
class Outline:
    edges_px: Sequence[Pixels]
    color: str = OUTLINE
    dashed: bool = False

    def paint(self, sketch: Sketch) -> None:
        for edge in self.edges_px:
            sketch.area(edge, self.color, dashed=self.dashed)


@dataclass(frozen=True, eq=False)
class FaintOutline:
    """For finding one's way in a picture whose detail lies along the cloth's edge."""

    edges_px: Sequence[Pixels]

    def paint(self, sketch: Sketch) -> None:
        sketch.painter.setPen(QPen(QColor(255, 255, 255, 90), 0))
        for edge in self.edges_px:
            sketch.painter.drawLines(segments(sketch.on_screen(np.concatenate([edge, edge[:1]]))))


@dataclass(frozen=True, eq=False)
class Ghost:
    """The cloth as it is expected to lie after the action."""

    edges_px: Sequence[Pixels]

    def paint(self, sketch: Sketch) -> None:
        for edge in self.edges_px:
            sketch.area(edge, GHOST, 0.14, width=2.5)


@dataclass(frozen=True, eq=False)
class Keypoints:
    """Names are shown only near the cursor, where they do not hide the arrows."""

    points_px: Pixels
    labels: Sequence[str]

    def paint(self, sketch: Sketch) -> None:
        for point, label in zip(self.points_px, self.labels, strict=True):
            sketch.dot(point, INK, 1.8)
            if sketch.cursor_is_near(point):
                sketch.label(point, label, INK, (0.0, 1.0))


@dataclass(frozen=True, eq=False)
class NamedPoints:
    """A garment's keypoints. Those that are hidden are rings, and names point away from the middle."""

    points_px: Pixels
    names: Sequence[str]
    hidden: Mask
    always_named: bool = False

    def paint(self, sketch: Sketch) -> None:
        for point, name, hidden in zip(self.points_px, self.names, self.hidden, strict=True):
            sketch.dot(point, OUTLINE, 3.5, hollow=bool(hidden))
            if self.always_named or sketch.cursor_is_near(point):
                sketch.label(point, name, INK, point - self.points_px.mean(axis=0) + 1e-3)


@dataclass(frozen=True, eq=False)
class MoveArrow:
    """One arm's move: a filled handle at the pick, and a ring at the place once there is one."""

    pick_px: Pixels
    place_px: Pixels | None
    arm: str
    color: str

    def paint(self, sketch: Sketch) -> None:
        behind = np.array([0.0, -1.0])
        if self.place_px is not None:
            sketch.arrow(self.pick_px, self.place_px, self.color, 3.0, gap=HANDLE_RADIUS + 2)
            sketch.dot(self.place_px, self.color, HANDLE_RADIUS, hollow=True)
            behind = behind * 1e-3 + self.pick_px - self.place_px
        sketch.dot(self.pick_px, self.color, HANDLE_RADIUS - 1)
        sketch.label(self.pick_px, self.arm, self.color, behind)


@dataclass(frozen=True, eq=False)
class FoldLine:
    start_px: Pixels
    end_px: Pixels

    def paint(self, sketch: Sketch) -> None:
        sketch.dashes([self.start_px, self.end_px], INK, 2.5)


@dataclass(frozen=True, eq=False)
class Limit:
    """A line that an arm cannot pass."""

    stretches_px: Sequence[Pixels]
    name: str
    color: str

    def paint(self, sketch: Sketch) -> None:
        sketch.painter.setOpacity(0.65)
        for stretch in self.stretches_px:
            sketch.dashes(stretch, self.color)
        sketch.painter.setOpacity(1.0)
        if self.stretches_px:
            longest = max(self.stretches_px, key=len)
            sketch.note(longest[len(longest) // 5], self.name, self.color)


@dataclass(frozen=True, eq=False)
class Arrows:
    starts_px: Pixels
    ends_px: Pixels

    def paint(self, sketch: Sketch) -> None:
        for start, end in zip(self.starts_px, self.ends_px, strict=True):
            sketch.arrow(start, end, CANVAS, 0.8)


@dataclass(frozen=True, eq=False)
class Dots:
    points_px: Pixels
    color: str
    hollow: bool = False

    def paint(self, sketch: Sketch) -> None:
        for point in self.points_px:
            sketch.dot(point, self.color, 4.0, hollow=self.hollow)


@dataclass(frozen=True, eq=False)
class Crosshair:
    pixel: Pixels

    def paint(self, sketch: Sketch) -> None:
        x, y = sketch.on_screen(self.pixel)
        sketch.painter.setPen(QPen(QColor(255, 255, 255, 110), 0))
        sketch.painter.drawLine(QLineF(x, 0, x, sketch.bounds.height()))
        sketch.painter.drawLine(QLineF(0, y, sketch.bounds.width(), y))


@dataclass(frozen=True)
class Caption:
    text: str
    where: Qt.AlignmentFlag = TOP_LEFT

    def paint(self, sketch: Sketch) -> None:
        sketch.caption(self.text, self.where)
