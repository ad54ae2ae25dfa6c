"""A cloth's shape on a chosen grid, from a picture or from a simulation, so that the two can be compared."""

from typing import NamedTuple

import cv2
import numpy as np

from app.models.arrays import Floats, Indices, Points3
from app.models.cloth.cloth import Cloth
from app.models.cloth.overhead import draw_overhead
from app.models.grid import Grid
from app.models.observation import Observation


class Heightmap(NamedTuple):
    height_m: Floats
    cover: Floats
    """The share of each cell that is cloth."""

    @classmethod
    def of(cls, source: Observation | Cloth, grid: Grid) -> Heightmap:
        if isinstance(source, Cloth):
            return cls.drawn(source.surface_m, source.mesh.triangles, grid)
        fine = grid.divided(2 * grid.cells)
        return cls._halved(*(source.grid.resample(part, fine) for part in (source.height_m, source.mask)))

    @classmethod
    def drawn(cls, surface_m: Points3, triangles: Indices, grid: Grid) -> Heightmap:
        height_m = draw_overhead(surface_m, triangles, grid.divided(2 * grid.cells))[..., 0]
        return cls._halved(height_m, (height_m > 0).astype(np.float32))

    @classmethod
    def _halved(cls, height_m: Floats, cover: Floats) -> Heightmap:
        height_m, cover = (
            cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for part in (height_m, cover)
        )
        return cls(height_m / np.maximum(cover, 1e-3), cover)
