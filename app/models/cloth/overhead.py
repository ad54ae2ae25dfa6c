"""A simulated cloth as seen from straight above, without a camera."""

import numpy as np

from app.models.arrays import Floats, Indices, Mask, Points3
from app.models.cloth.raster import rasterise
from app.models.grid import Grid


def draw_overhead(positions_m: Points3, triangles: Indices, grid: Grid, values: Floats | None = None) -> Floats:
    """(cells, cells, channels): the height of the top layer, then its (vertices, n) `values`; all 0 off the cloth."""
    heights_m = np.maximum(positions_m[:, 2:], 1e-5)
    channels = heights_m if values is None else np.column_stack([heights_m, values])
    picture = np.zeros((grid.cells, grid.cells, channels.shape[1]), np.float32)
    rasterise(grid.to_cells(positions_m[:, :2]), channels.astype(float), triangles.astype(np.int64), picture)
    return picture


def true_flow(positions_m: Points3, goal_m: Points3, triangles: Indices, grid: Grid) -> tuple[Floats, Mask]:
    """The way in table x and y from each visible point to where it lies in the goal, and the mask of such points."""
    picture = draw_overhead(positions_m, triangles, grid, (goal_m - positions_m)[:, :2])
    return picture[..., 1:], picture[..., 0] > 0
