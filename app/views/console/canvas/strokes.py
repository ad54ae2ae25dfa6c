"""Lines, arrows and rings on a canvas, and the marks of a fold that is being designed."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QLineF
from PySide6.QtGui import QColor, QPen

from app.controllers.loop.draft import Pixel
from app.models.arrays import Floats
from app.models.geometry import lifted
from app.models.layers import DenoisingLayer, GraphLayer
from app.models.observation import Observation
from app.views.console.canvas.overlays import Dots, FoldLine, MoveArrow, Overlay
from app.views.console.canvas.sketch import Sketch
from app.views.console.theme import GHOST, INK, OUTLINE, REFUSED
from app.views.console.tools import Tool

if TYPE_CHECKING:
    from app.models.goals.design import Design


@dataclass(frozen=True, eq=False)
class Strokes:
    ends_px: Floats
    """(lines, 2, 2)"""
    color: str
    opacity: float = 1.0

    def paint(self, sketch: Sketch) -> None:
        color = QColor(self.color)
        color.setAlphaF(self.opacity)
        sketch.painter.setPen(QPen(color, 0))
        sketch.painter.drawLines([QLineF(*line) for line in sketch.on_screen(self.ends_px).reshape(-1, 4).tolist()])


def graph_overlays(layer: GraphLayer, observation: Observation) -> list[Overlay]:
    ends_px = observation.viewpoint.to_pixels(lifted(layer.points_m[:, :2]))[layer.edges]
    along, across = Strokes(ends_px[layer.in_fabric], INK, 0.7), Strokes(ends_px[~layer.in_fabric], REFUSED)
    return [along, across]


def denoising_overlays(layer: DenoisingLayer, end: int, observation: Observation) -> list[Overlay]:
    """Of the picks (0) or the places (1). Later steps are brighter."""
    trails_px = observation.viewpoint.to_pixels(lifted(layer.ends_m[:, :, end]))
    steps = len(trails_px) - 1
    trails = [Strokes(trails_px[k : k + 2].swapaxes(0, 1), INK, 0.9 * ((k + 1) / steps) ** 2) for k in range(steps)]
    return [*trails, Dots(trails_px[-1], OUTLINE, hollow=True)]


def design_marks(design: Design) -> Iterator[Overlay]:
    picture = design.now.picture
    yield Dots(picture.viewpoint.to_pixels([picture.surface(each) for each in design.now.landmarks_m]), INK, True)


def stroke_mark(tool: Tool, start_px: Pixel, end_px: Pixel) -> Overlay:
    start, end = np.array([start_px, end_px])
    return FoldLine(start, end) if tool is Tool.FOLD_LINE else MoveArrow(start, end, "fold", GHOST)
