"""Homogeneous transforms in the plane and in space."""

import numpy as np
from numpy.typing import ArrayLike

from app.models.arrays import Affine, Floats


def transform(b_from_a: Floats, points: ArrayLike) -> Floats:
    """Points of frame a in frame b, in two or three dimensions."""
    return np.asarray(points, float) @ b_from_a[:-1, :-1].T + b_from_a[:-1, -1]


def similarity(turn_rad: float = 0.0, shift: ArrayLike = (0.0, 0.0), scale: float = 1.0) -> Affine:
    """Scale and turn about the origin, then shift."""
    cos, sin = scale * np.cos(turn_rad), scale * np.sin(turn_rad)
    x, y = np.asarray(shift, float)
    return np.array([[cos, -sin, x], [sin, cos, y], [0.0, 0.0, 1.0]])


def lifted(points: ArrayLike, z: ArrayLike = 0.0) -> Floats:
    """Plane points with a third coordinate."""
    flat = np.asarray(points, float)
    return np.concatenate([flat, np.broadcast_to(z, flat.shape[:-1])[..., None]], axis=-1)
