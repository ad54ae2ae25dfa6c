"""What a network sees: a square scaled and turned to the cloth, so that a napkin and a bath towel look alike."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Floats, Points2
from app.models.geometry import similarity, transform
from app.models.grid import Grid
from app.models.heightmap import Heightmap

CHANNELS = 6
"""Three for the cloth, then three for the goal."""
_MARGIN = 1.14
_LEAST_SIDE_IN_SIZES = 0.9


def window_around(cloth_m: Points2, goal_m: Points2, size_m: float, cells: int, turn_rad: float = 0.0) -> Grid:
    """Holds both sets of points, with its sides along the cloth's or `turn_rad` from them."""
    turn_rad += np.deg2rad(cv2.minAreaRect(cloth_m.astype(np.float32))[2])
    upright = transform(similarity(-turn_rad), np.vstack([cloth_m, goal_m]))
    low, high = upright.min(axis=0), upright.max(axis=0)
    side_m = _MARGIN * max(*(high - low), _LEAST_SIDE_IN_SIZES * size_m)
    return Grid.around(transform(similarity(turn_rad), (low + high) / 2), side_m, cells, turn_rad)


def encode(heightmap: Heightmap, side_m: float) -> Floats:
    """(3, cells, cells): each cell's cover, its height, and its height against the cloth's own spread."""
    height, cover = np.maximum(heightmap.height_m, 0) / np.float32(side_m), heightmap.cover
    mean, spread = (float(value.item()) for value in cv2.meanStdDev(height, mask=(cover > 0.5).view(np.uint8)))
    contrast = (height - mean) / (spread + 0.002)
    return np.stack([cover, cover * _squashed(height * 50) * 2, cover * _squashed(contrast) * 3])


def to_unit(window: Grid, points_m: ArrayLike) -> Floats:
    """Table positions as networks give them: column and row, from -1 to 1 across the window."""
    return (2 * window.to_cells(points_m) + 1) / window.cells - 1


def from_unit(window: Grid, points: ArrayLike) -> Points2:
    return window.to_table(((np.asarray(points) + 1) * window.cells - 1) / 2)


def _squashed(values: Floats) -> Floats:
    return values / (2 + np.abs(values))


"""The side of the keypoint network's picture of one cloth."""
