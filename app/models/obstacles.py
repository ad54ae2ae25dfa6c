"""What the camera has seen standing on the table, as the safety gate needs it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from app.models.arrays import Floats, Indices, Mask, Points3
from app.models.grid import Grid
from app.models.layout import Layout

GRID = Grid.around((0.0, 0.0), 3.2, 320)
MARGIN_M = 0.01
"""Around and above each obstacle, for a cell's width and the camera's calibration."""
_FLICKER_M = 0.03
_HEIGHT_STEP_M = 0.04
_TILE_CELLS = 4


@dataclass(frozen=True, eq=False)
class Obstacles:
    """Each is taken to be solid from its top down to the table. It is true where there are any."""

    height_m: Floats = field(default_factory=lambda: np.zeros((GRID.cells,) * 2, np.float32))
    """A heightmap on `GRID`; 0 where nothing stands."""

    def __bool__(self) -> bool:
        return bool(self.boxes_m)

    @property
    def highest_m(self) -> float:
        return float(self.height_m.max()) + MARGIN_M

    def updated(self, height_m: Floats, seen: Mask) -> Obstacles:
        """With a new measurement of the `seen` cells; hidden ones keep their last."""
        if not (self or height_m.any()):
            return self
        return Obstacles(np.where(seen, height_m, np.maximum(height_m, self.height_m)))

    def exceeds(self, earlier: Obstacles) -> bool:
        """Whether anything has come that was not there. The edges and the tops of things flicker by less."""
        if self is earlier:
            return False
        reach = 2 * round(_FLICKER_M / GRID.cell_m) + 1
        grown_m = cv2.dilate(earlier.height_m, np.ones((reach, reach), np.uint8))
        return bool((self.height_m > np.where(grown_m > 0, grown_m + _FLICKER_M, 0)).any())

    def with_declared(self, layout: Layout, beside_m: float = 0.0) -> Iterator[tuple[str, Points3, Points3]]:
        """Every box that an arm must keep clear of, with its name. Measured ones are wider by `beside_m`."""
        for name, box in layout.obstacles.items():
            yield f"the obstacle '{name}'", np.array(box.low_m), np.array(box.high_m)
        for name, low_m, high_m in self.boxes_m:
            yield name, low_m - (beside_m, beside_m, 0), high_m + np.array([beside_m, beside_m, 0])

    @cached_property
    def boxes_m(self) -> list[tuple[str, Points3, Points3]]:
        """Named boxes that hold every cell with its margin. Each thing is cut in two until its parts fit closely."""
        count, labels = cv2.connectedComponents((self.height_m > 0).view(np.uint8))
        boxes = []
        for label in range(1, count):
            cells = np.argwhere(labels == label)
            heights_m = self.height_m[tuple(cells.T)]
            x_mm, y_mm = 1000 * GRID.to_table(cells.mean(axis=0)[::-1])
            name = (
                f"something {1000 * heights_m.max():.0f} mm high that the camera sees at ({x_mm:z.0f}, {y_mm:z.0f}) mm"
            )
            for part, top_m in _compact_parts(cells, heights_m):
                centres_m, around_m = GRID.to_table(part[:, ::-1]), GRID.cell_m / 2 + MARGIN_M
                low_m, high_m = centres_m.min(axis=0) - around_m, centres_m.max(axis=0) + around_m
                boxes.append((name, np.append(low_m, -MARGIN_M), np.append(high_m, top_m + MARGIN_M)))
        return boxes


NO_OBSTACLES = Obstacles()


def _compact_parts(cells: Indices, heights_m: Floats) -> Iterator[tuple[Indices, float]]:
    sides = np.ptp(cells, axis=0) + 1
    close_fit = len(cells) > 0.85 * sides.prod() and heights_m.max() - np.percentile(heights_m, 20) < _HEIGHT_STEP_M
    if close_fit or sides.max() <= _TILE_CELLS:
        yield cells, float(heights_m.max())
        return
    along = cells[:, sides.argmax()]
    first = along < along.min() + sides.max() / 2
    for half in (first, ~first):
        yield from _compact_parts(cells[half], heights_m[half])
