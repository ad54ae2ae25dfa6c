"""A square raster laid on the table."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Affine, Floats, Pixels, Points2
from app.models.geometry import similarity, transform

_MOST_POINTS = 32_000
"""OpenCV remaps no longer rows."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Where the cells of a top-down picture lie. Unturned, columns run along x and rows against y."""

    table_from_cell: Affine
    cells: int

    @classmethod
    def around(cls, centre_m: ArrayLike, side_m: float, cells: int, turn_rad: float = 0.0) -> Grid:
        middle = (cells - 1) / 2
        centred_from_cell = np.array([[1.0, 0.0, -middle], [0.0, -1.0, middle], [0.0, 0.0, 1.0]])
        return cls(similarity(turn_rad, centre_m, side_m / cells) @ centred_from_cell, cells)

    @cached_property
    def _cell_from_table(self) -> Affine:
        return np.linalg.inv(self.table_from_cell)

    @property
    def cell_m(self) -> float:
        return float(np.hypot(*self.table_from_cell[:2, 0]))

    @property
    def side_m(self) -> float:
        return self.cell_m * self.cells

    def to_table(self, cells: ArrayLike) -> Points2:
        """Table positions of (column, row) coordinates."""
        return transform(self.table_from_cell, cells)

    def to_cells(self, points_m: ArrayLike) -> Pixels:
        return transform(self._cell_from_table, points_m)

    def moved(self, new_from_old: Affine) -> Grid:
        return Grid(new_from_old @ self.table_from_cell, self.cells)

    def divided(self, cells: int) -> Grid:
        """The same square at another resolution."""
        ratio = self.cells / cells
        return Grid(self.table_from_cell @ similarity(shift=[(ratio - 1) / 2] * 2, scale=ratio), cells)

    def resample(self, picture: ArrayLike, target: Grid) -> Floats:
        """A picture on this grid, interpolated onto `target`; 0 beyond its edge."""
        source_from_target = self._cell_from_table @ target.table_from_cell
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(np.asarray(picture, np.float32), source_from_target[:2], (target.cells,) * 2, flags=flags)

    def sample(self, picture: ArrayLike, points_m: ArrayLike) -> Floats:
        """A picture's values at (N, 2) table points, interpolated; 0 beyond its edge."""
        picture, where = np.asarray(picture, np.float32), self.to_cells(points_m).astype(np.float32).reshape(1, -1, 2)
        values = np.empty(where.shape[1:2] + picture.shape[2:], np.float32)
        for start in range(0, len(values), _MOST_POINTS):
            run = slice(start, start + _MOST_POINTS)
            values[run] = cv2.remap(picture, where[:, run], None, cv2.INTER_LINEAR)[0]
        return values
