"""What is drawn over the simulated cloth while a goal is designed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from app.controllers.draft import Pixel
from app.views.console.overlays import TOP_RIGHT, Caption, Dots, FoldLine, MoveArrow, Overlay
from app.views.console.theme import GHOST, INK
from app.views.console.tools import Tool

if TYPE_CHECKING:
    from app.models.goals.design import Design


def design_marks(design: "Design") -> Iterator[Overlay]:
    picture = design.now.picture
    yield Dots(picture.viewpoint.to_pixels([picture.surface(each) for each in design.now.landmarks_m]), INK, True)
    yield Caption("Simulated cloth, not the camera", TOP_RIGHT)


def stroke_mark(tool: Tool, start_px: Pixel, end_px: Pixel) -> Overlay:
    start, end = np.array([start_px, end_px])
    return FoldLine(start, end) if tool is Tool.FOLD_LINE else MoveArrow(start, end, "fold", GHOST)
